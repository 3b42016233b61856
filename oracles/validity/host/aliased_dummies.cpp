#include "oracles/validity/host/aliased_dummies.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/execution/host/conditions/protocol.h"
#include "oracles/validity/host/insertions.h"
#include "oracles/validity/host/procedures.h"

namespace gpu_reduce {
namespace {

using fortran::Kind;
using fortran::Node;
using fortran::Program;
using fortran::Symbol;

/// A block, so that a pure procedure may make the calls.
constexpr std::string_view kOpening = R"(      block
      interface
      pure subroutine gpu_reduce_variable(n, role, v)
      integer(4), value :: n, role
      type(*), dimension(..), optional, intent(in) :: v
      end subroutine
      end interface
)";

bool mayHaveNoAlias(const Program& program, const Symbol& symbol, const Node& procedure) {
  const Node& scope = program.nodes[symbol.scope];
  const bool isLocal = (&scope == &procedure && !symbol.isDummy) || !scope.isUnit();
  return symbol.kind == Symbol::Kind::Variable && !isLocal && !symbol.isResult &&
         (symbol.type.size() == 0 || isNumeric(program, symbol)) &&
         llvm::none_of(std::array{"pointer", "target", "value", "external", "volatile"},
                       [&](const char* attribute) { return symbol.has(attribute); });
}

/// By the names that the procedure has for them.
using Roles = std::map<std::string, int>;

std::map<const Node*, Roles> rolesIn(const Program& program) {
  std::map<const Node*, Roles> roles;
  for (const Node& node : program.nodes) {
    const Symbol* symbol = node.kind == Kind::Reference ? program.symbolOf(node) : nullptr;
    const Node& procedure = program.unitOf(node);
    if (!symbol || !procedure.isProcedure() ||
        program.nodes[procedure.parent].kind == Kind::Interface ||
        !mayHaveNoAlias(program, *symbol, procedure))
      continue;
    // An implicit dummy with arguments is a function.
    if (!symbol->isArray() && node.tokens.size() > 1)
      continue;
    const Node& parent = program.nodes[node.parent];
    const bool isAssigned = parent.kind == Kind::Assignment && &program.child(parent, 0) == &node;
    roles[&procedure][std::string(program.text(node.name))] |=
        (&program.nodes[symbol->scope] == &procedure ? conditions::Dummy : 0) |
        (isAssigned ? conditions::Written : 0);
  }
  return roles;
}

}  // namespace

AliasedDummies::AliasedDummies(const Case& program, const fortran::Parser& flang)
    : marked_(program) {
  std::vector<Insertions> insertions(program.sources.begin(), program.sources.end());
  const Program parsed = flang.parse(program.sources);
  for (const auto& [procedure, roles] : rolesIn(parsed)) {
    const fortran::Token& last = endOfSpecification(parsed, *procedure);
    if (last.isIncluded || roles.size() < 2)
      continue;
    const Source& source = program.sources[last.source];
    const std::string place =
        fmt::format("{}:{}", source.path, parsed.tokens[procedure->tokens.first].line);
    std::string calls(kOpening);
    for (int first = conditions::First; const auto& [name, role] : roles) {
      calls += fmt::format("      call gpu_reduce_variable({}_4, {}_4,{}{})\n", variables_.size(),
                           role | std::exchange(first, 0), source.isFixedForm() ? "\n     &" : " ",
                           name);
      variables_.push_back({name, std::string(parsed.text(procedure->name)), place});
    }
    insertions[last.source].add(last.end, calls + "      end block\n");
  }
  for (const auto& [source, added] : llvm::zip(marked_.sources, insertions))
    source.text = added.result();
}

std::optional<Note> AliasedDummies::doubtIn(const std::string& remarks) const {
  static const RE2 overlap(fmt::format(R"({} (\d+) (\d+))", conditions::kOverlap));
  size_t first = 0, second = 0;
  if (!RE2::PartialMatch(remarks, overlap, &first, &second) ||
      std::max(first, second) >= variables_.size())
    return std::nullopt;
  const auto& [name, procedure, place] = variables_[first];
  return Note{
      Note::Kind::Doubt,
      fmt::format("{}: doubt (aliased-dummies): in a call of {}, {} and {} are the same memory, "
                  "and it assigns to one of them. Fortran forbids that; pass a copy",
                  place, procedure, name, variables_[second].name),
      "aliased-dummies"};
}

}  // namespace gpu_reduce
