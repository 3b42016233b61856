#include "capture/linked_ptx.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <re2/re2.h>

#include <set>

#include "languages/ptx/parser.h"

namespace gpu_reduce::capture {
namespace {

using Kind = ptx::Statement::Kind;

/// The compiler numbers these in each unit anew.
std::string withOwnNames(std::string text, size_t unit) {
  static const RE2 local(
      R"(([^\w$])(\$str(?:\$\d+)?|__unnamed_\d+|__cudart_\w+|__internal_\w+?)(_param_\d+|[^\w$]))");
  RE2::GlobalReplace(&text, local, fmt::format(R"(\1\2_{}\3)", unit));
  return text;
}

}  // namespace

std::string linkPtx(const std::vector<std::string>& units) {
  std::string head, variables, functions;
  std::map<std::string, std::string> declarations;
  std::set<std::string> defined;
  for (const auto& [number, unit] : llvm::enumerate(units)) {
    const ptx::Module module = ptx::parse(Blob(withOwnNames(unit, number)));
    for (const ptx::Statement& statement : module.statements) {
      const llvm::StringRef text = statement.text;
      if (statement.kind == Kind::Directive) {
        if (number == 0 && !text.starts_with(".file") && !text.starts_with(".section"))
          head += text.str() + "\n";
        continue;
      }
      const ptx::Function* function =
          statement.kind == Kind::Function ? &module.functions[statement.index] : nullptr;
      const std::string name(function ? function->name : module.variables[statement.index].name);
      if (function ? !text.ends_with("}") : module.variables[statement.index].isExtern) {
        declarations.emplace(name, text);
      } else if (defined.insert(name).second) {
        (function ? functions : variables) += text.str() + "\n";
        if (function && !function->isKernel)
          declarations[name] = text.split('{').first.str() + ";";
      }
    }
  }
  for (const auto& [name, text] : declarations)
    if (!defined.contains(name) || !text.starts_with(".extern"))
      head += text + "\n";
  static const RE2 place(R"((?m)^\s*\.loc\s.*$)");
  RE2::GlobalReplace(&functions, place, "");
  return head + variables + functions;
}

}  // namespace gpu_reduce::capture
