#include "languages/ptx/link.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

#include "languages/ptx/lexer.h"
#include "languages/ptx/parser.h"

namespace gpu_reduce::ptx {
namespace {

/// What a statement of a module declares.
struct Declared {
  std::string name;
  bool isDefinition = false, isKernel = false;
};

Declared declaredBy(const Statement& statement, const Module& module) {
  if (statement.kind == Statement::Kind::Function) {
    const Function& function = module.functions[statement.index];
    return {std::string(function.name), statement.text.ends_with("}"), function.isKernel};
  }
  const Variable& variable = module.variables[statement.index];
  return {std::string(variable.name), !variable.isExtern};
}

/// With other names for what only this unit sees, where another has taken them.
std::string withOwnNames(const std::string& text, size_t unit, const std::set<std::string>& taken) {
  const Module module = parse(Blob(text));
  std::set<std::string, std::less<>> clashing;
  for (const Statement& statement : module.statements) {
    if (statement.kind == Statement::Kind::Directive || statement.text.starts_with(".visible") ||
        statement.text.starts_with(".weak"))
      continue;
    if (const Declared own = declaredBy(statement, module);
        own.isDefinition && !own.isKernel && taken.contains(own.name))
      clashing.insert(own.name);
  }
  std::string renamed;
  size_t copied = 0;
  for (Lexer lexer(text, ""); !clashing.empty() && !lexer.at(Token::Kind::End);) {
    if (const Token token = lexer.take(); clashing.contains(token.text)) {
      const size_t end = token.text.data() + token.text.size() - text.data();
      renamed += fmt::format("{}${}", text.substr(copied, end - copied), unit);
      copied = end;
    }
  }
  return renamed + text.substr(copied);
}

/// They would name the files of one unit by the numbers of another.
std::string withoutPlaces(llvm::StringRef text) {
  std::string kept;
  for (const llvm::StringRef line : llvm::split(text, '\n'))
    if (!line.ltrim().starts_with(".loc ") && !line.ltrim().starts_with(".loc\t"))
      kept.append(line).append("\n");
  return kept;
}

}  // namespace

std::string link(const std::vector<std::string>& units) {
  std::string head, variables, functions;
  std::map<std::string, std::string> declarations;
  std::set<std::string> defined;
  for (const auto& [number, unit] : llvm::enumerate(units)) {
    const Module module = parse(Blob(number == 0 ? unit : withOwnNames(unit, number, defined)));
    for (const Statement& statement : module.statements) {
      const llvm::StringRef text = statement.text;
      if (statement.kind == Statement::Kind::Directive) {
        if (number == 0 && !text.starts_with(".file") && !text.starts_with(".section"))
          head += text.str() + "\n";
        continue;
      }
      const auto [name, isDefinition, isKernel] = declaredBy(statement, module);
      const bool isFunction = statement.kind == Statement::Kind::Function;
      if (!isDefinition) {
        declarations.emplace(name, text);
      } else if (defined.insert(name).second) {
        (isFunction ? functions : variables) += withoutPlaces(text);
        if (isFunction && !isKernel)
          declarations[name] = text.split('{').first.str() + ";";
      }
    }
  }
  for (const auto& [name, text] : declarations)
    if (!defined.contains(name) || !text.starts_with(".extern"))
      head += text + "\n";
  return head + variables + functions;
}

}  // namespace gpu_reduce::ptx
