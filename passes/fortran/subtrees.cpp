// Removes the calls that lead to much code: each build of a large program takes seconds.

#include <algorithm>
#include <map>
#include <set>

#include "passes/fortran/passes.h"
#include "passes/fortran/rewrite.h"

namespace gpu_reduce::fortran {
namespace {

/// From each unit to the procedures that it calls.
using CallGraph = std::multimap<const Node*, const Node*>;

bool isDefinedProcedure(const Symbol& symbol) {
  return symbol.kind == Symbol::Kind::Procedure && symbol.definition != kNone;
}

CallGraph callGraphOf(const Program& program) {
  CallGraph graph;
  for (const Symbol& callee : program.symbols)
    if (isDefinedProcedure(callee))
      for (const Index call : callsOf(program, callee))
        graph.emplace(&program.unitOf(program.statementAt(call)),
                      &program.nodes[callee.definition]);
  return graph;
}

/// The tokens of a procedure and of all that it may come to call, but for those already seen.
size_t tokensBelow(const Node& procedure, const CallGraph& graph, std::set<const Node*>& seen) {
  if (!seen.insert(&procedure).second)
    return 0;
  size_t tokens = procedure.tokens.size();
  for (auto [edge, end] = graph.equal_range(&procedure); edge != end; ++edge)
    tokens += tokensBelow(*edge->second, graph, seen);
  return tokens;
}

}  // namespace

/// A call is short, so its own size says nothing of how much the clean-up removes after it.
std::vector<Edit> removeSubtrees(const Subject& subject) {
  constexpr size_t kFewestTokens = 500, kParts = 8;
  const Program& program = subject.program;
  const CallGraph graph = callGraphOf(program);
  std::vector<Edit> edits;
  for (const Symbol& procedure : program.symbols) {
    std::set<const Node*> seen;
    if (!isDefinedProcedure(procedure) ||
        tokensBelow(program.nodes[procedure.definition], graph, seen) <
            std::max(kFewestTokens, program.tokens.size() / kParts))
      continue;
    Rewrite rewrite(subject);
    for (const Index call : callsOf(program, procedure))
      if (const Node& statement = program.statementAt(call);
          statement.kind == Kind::Call && statement.name == call)
        rewrite.remove(statement);
    rewrite.addTo(edits);
  }
  return edits;
}

}  // namespace gpu_reduce::fortran
