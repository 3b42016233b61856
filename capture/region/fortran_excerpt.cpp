#include "capture/region/fortran_excerpt.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include <cstring>

#include "passes/fortran/layout.h"

namespace gpu_reduce::capture {
namespace {

class Excerpt {
 public:
  Excerpt(const FortranNeeds& needs, const Frame& frame)
      : needs_(needs),
        frame_(frame),
        program_(needs.program),
        isFixed_(needs.subject.isFixedAt(needs.site.tokens.first)) {}

  std::string text() const {
    std::string global, local;
    for (const Index index : needs_.symbols) {
      const bool isVariable = program_.symbols[index].kind == Symbol::Kind::Variable;
      (!needs_.procedures.empty() && (!isVariable || needs_.isGlobal(index)) ? global : local) +=
          declarationOf(index);
    }
    std::string text;
    if (!needs_.procedures.empty()) {
      text = lines({"module context"}) + libraries() + global + lines({"contains"});
      for (const Index procedure : needs_.procedures)
        text += linesOf(program_.nodes[program_.symbols[procedure].definition]);
      text += lines({"end module", "program region", "use context"});
    } else {
      text = lines({"program region"}) + libraries();
    }
    text += implicitRules() + local + lines(frame_.declarations) + lines(frame_.before);
    for (const Node* associate : needs_.associates)
      text += linesOf(program_.child(*associate, 0));
    return text + linesOf(needs_.site) + lines(Words(needs_.associates.size(), "end associate")) +
           lines(frame_.after) + lines({"end program"});
  }

 private:
  using Index = fortran::Index;
  using Kind = fortran::Kind;
  using Node = fortran::Node;
  using Symbol = fortran::Symbol;

  std::string lines(const Words& statements) const {
    std::string text;
    for (const std::string& statement : statements)
      text += fortran::lineOf(statement, isFixed_);
    return text;
  }

  /// Without the `use` of any module of the program.
  std::string linesOf(const Node& node) const {
    if (node.isStatement())
      return lines({needs_.renamed.spell(node.tokens)});
    return fortran::linesOf(program_, node, isFixed_, [&](fortran::Span span) {
      const Node& statement = program_.statementAt(span.first);
      return statement.kind == Kind::Use && !isIntrinsicModule(statement)
                 ? ""
                 : needs_.renamed.spell(span);
    });
  }

  bool isIntrinsicModule(const Node& use) const {
    const std::string_view name = program_.text(use.name);
    return name.starts_with("iso_") || name.starts_with("ieee_") || name == "openacc" ||
           name == "omp_lib";
  }

  /// Those that the scopes of the site and of its symbols use.
  std::string libraries() const {
    std::set<Index> scopes{needs_.site.parent};
    for (const Index index : llvm::concat<const Index>(needs_.symbols, needs_.procedures))
      scopes.insert(program_.symbols[index].scope);
    std::set<std::string> uses;
    for (Index scope : scopes)
      for (; scope != 0; scope = program_.nodes[scope].parent)
        for (const Index child : program_.nodes[scope].children)
          if (const Node& use = program_.nodes[child];
              use.kind == Kind::Use && isIntrinsicModule(use))
            uses.insert(program_.spell(use.tokens));
    return lines({uses.begin(), uses.end()});
  }

  std::string implicitRules() const {
    for (const Node* unit = &program_.unitOf(needs_.site); unit->isUnit();
         unit = &program_.nodes[unit->parent])
      for (const Index child : unit->children)
        if (program_.nodes[child].kind == Kind::Implicit)
          return linesOf(program_.nodes[child]);
    return "";
  }

  std::string declarationOf(Index index) const {
    const Symbol& symbol = program_.symbols[index];
    if (symbol.kind == Symbol::Kind::Generic)
      return linesOf(program_.nodes[symbol.definition]);
    if (symbol.kind == Symbol::Kind::Type)
      return definitionOf(symbol);

    const bool isComponent = symbol.kind == Symbol::Kind::Component;
    const std::string name = isComponent ? symbol.name : needs_.nameOf(index);
    const auto given = frame_.bounds.find(index);
    const std::string bounds =
        given != frame_.bounds.end() ? given->second
        : symbol.isArray()
            ? needs_.renamed.spell({symbol.shape, program_.tokens[symbol.shape].partner + 1})
            : "";
    const std::string value =
        symbol.kind == Symbol::Kind::Constant && symbol.value != fortran::kNone
            ? " = " + needs_.renamed.spell(program_.nodes[symbol.value].tokens)
            : "";
    Words attributes;
    if (given == frame_.bounds.end() ? symbol.has("allocatable") : bounds.starts_with("(:"))
      attributes.emplace_back("allocatable");
    else if (given == frame_.bounds.end() && symbol.has("pointer"))
      attributes.emplace_back("pointer");
    if (symbol.has("target"))
      attributes.emplace_back("target");

    Words statements;
    if (symbol.type.size() > 0) {
      std::string type = needs_.renamed.spell(symbol.type);
      if (program_.text(symbol.type.first) == "class")
        type.replace(0, std::strlen("class"), "type");
      attributes.insert(attributes.begin(), value.empty() ? type : type + ", parameter");
      statements.push_back(
          fmt::format("{} :: {}{}{}", fmt::join(attributes, ", "), name, bounds, value));
    } else if (!value.empty()) {
      statements.push_back(fmt::format("parameter ({}{})", name, value));
    } else if (!bounds.empty()) {
      statements.push_back(
          fmt::format("{} {}{}", attributes.empty() ? "dimension" : attributes[0], name, bounds));
    }
    for (const Index mention :
         isComponent || !needs_.isGlobal(index) ? std::span<const Index>() : symbol.mentions)
      if (const auto directive = directiveOf(program_, program_.statementAt(mention));
          directive && directive->includes("declare") && statements.size() == 1)
        statements.push_back(fmt::format(
            "{}({})", directive->isOpenMp() ? "!$omp declare target" : "!$acc declare create",
            name));
    return lines(statements);
  }

  /// With only the components that are used.
  std::string definitionOf(const Symbol& type) const {
    const Node& definition = program_.nodes[type.definition];
    std::string text = linesOf(program_.child(definition, 0));
    for (Index token = definition.tokens.first; token < definition.tokens.end; ++token)
      if (program_.tokens[token].isDeclared && needs_.has(program_.tokens[token].symbol))
        text += declarationOf(program_.tokens[token].symbol);
    return text + lines({"end type"});
  }

  const FortranNeeds& needs_;
  const Frame& frame_;
  const fortran::Program& program_;
  bool isFixed_;
};

}  // namespace

std::string excerptOf(const FortranNeeds& needs, const Frame& frame) {
  return Excerpt(needs, frame).text();
}

}  // namespace gpu_reduce::capture
