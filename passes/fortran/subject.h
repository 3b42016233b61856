// A case as the Fortran passes see it, and the questions that several of them ask.
#pragma once

#include <span>
#include <vector>

#include "languages/directives/directives.h"
#include "languages/fortran/program.h"
#include "reducer/case.h"

namespace gpu_reduce::fortran {

struct Subject {
  Case current;
  Program program;

  bool isFixedForm(Index source) const { return current.sources[source].isFixedForm(); }
  bool isFixedAt(Index token) const { return isFixedForm(program.tokens[token].source); }
};

inline Index indexOf(const Program& program, const Node& node) {
  return &node - program.nodes.data();
}
inline Index indexOf(const Program& program, const Symbol& symbol) {
  return &symbol - program.symbols.data();
}

/// The node and all that it holds.
std::span<const Node> subtree(const Program& program, const Node& node);

/// The first word of a statement after any label, or of a directive after the sentinel.
std::string_view keywordOf(const Program& program, const Node& statement);

/// Whether it is a statement or a construct that runs. Heads, branches and ends are not, nor are
/// the directives that open and close a region.
bool isExecutable(const Program& program, const Node& node);

/// The executable children of a construct.
std::vector<const Node*> bodyOf(const Program& program, const Node& construct);

/// A directive of OpenACC or OpenMP, or the one that opens a region. Its ranges mean nothing.
std::optional<offload::Directive> directiveOf(const Program& program, const Node& node);

/// A region that runs on the device.
bool isComputeRegion(const Program& program, const Node& node);
/// A loop with its directive.
bool isLoopRegion(const Program& program, const Node& node);
/// Whether the node is in a procedure with a `routine` directive.
bool isInRoutine(const Program& program, const Node& node);

/// The left side of an assignment.
bool isTarget(const Program& program, const Node& expression);

/// Whether the name starts an item of a clause that lists variables, such as `copy`.
bool isListedInClause(const Program& program, Index name);

/// The bracket that most closely holds the token, or kNone.
Index bracketAround(const Program& program, Index token);

/// An actual argument.
struct Actual {
  Span item;  ///< With any keyword. Empty if the argument is absent.
  const Node* value = nullptr;
};

/// For each dummy of the procedure that the token names, what this call passes.
std::vector<Actual> actualsAt(const Program& program, Index callee);

/// The tokens at which the procedure is called.
std::vector<Index> callsOf(const Program& program, const Symbol& procedure);

/// Whether the statement has a label that a jump, a loop or a format may refer to.
bool isLabelUsed(const Program& program, const Node& statement);

/// A type-bound procedure: `name => procedure`, or one token for both.
struct Binding {
  const Node* statement;
  Index name, procedure;
};

/// None unless the node is a Type.
std::vector<Binding> bindingsOf(const Program& program, const Node& type);

/// Whether its calls and its definition are all that depend on its list of dummies.
bool hasPrivateSignature(const Program& program, const Symbol& procedure);

}  // namespace gpu_reduce::fortran
