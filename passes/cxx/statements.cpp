// Passes that remove statements, and the control flow around them.

#include <algorithm>

#include "languages/cxx/places.h"
#include "passes/cxx/passes.h"

namespace gpu_reduce::cxx {
namespace {

bool isRemovable(const Node& statement) {
  if (statement.role == Role::Else)
    return true;
  // Declarations and labels go once they are unused.
  if (!statement.isStatement() || !statement.parent->is(Kind::Block) ||
      statement.is(Kind::Group, Kind::Label))
    return false;
  const bool endsFunction = statement.parent->parent->is(Kind::Function) &&
                            statement.parent->children.back() == &statement;
  return !(statement.is(Kind::Return) && statement.child(Role::Value) && endsFunction &&
           statement.parent->parent->word != "main");
}

/// Removes all of a statement but one of its parts.
Edit keepOnly(const Subject& subject, const Node& whole, const Node* part) {
  if (!part)
    return {{subject.removeStatement(whole)}};
  const Span outer = subject.tree.withPragmas(whole), inner = subject.tree.withPragmas(*part);
  return {{subject.remove({outer.first, inner.first}), subject.remove({inner.end, outer.end})}};
}

/// The body runs once, after the start of a `for`.
Edit hoistBody(const Subject& subject, const Node& construct) {
  const Node& body = *construct.child(Role::Body);
  Edit edit = keepOnly(subject, construct, &body);
  if (const Node* start = construct.child(Role::Start)) {
    const Index head = subject.tree.withPragmas(construct).first;
    edit.patches = {subject.replace({head, start->span.first}, "{ "),
                    subject.remove({start->span.end, subject.tree.withPragmas(body).first}),
                    subject.insertAfter(body.span.end - 1, " }")};
  }
  for (const Node& node : body.subtree()) {
    const bool isJump = node.is(Kind::Break, Kind::Continue) && jumpTarget(node) == &construct;
    if (isJump || (node.is(Kind::Case) && node.enclosing(Kind::Switch) == &construct))
      edit.patches.push_back(subject.removeStatement(node));
  }
  return edit;
}

/// Whether it writes outside the function's variables, so that any iteration may be the one that
/// shows the symptom.
bool writesMemory(const Node& loop) {
  return std::ranges::any_of(definitionsBelow(loop), [](const Definition& definition) {
    return !placeOf(*definition.target);
  });
}

std::vector<Edit> keepIterations(const Subject& subject, bool likely) {
  std::vector<Edit> edits;
  for (const Node* loop : subject.tree.all(Kind::For)) {
    const std::optional<CountedLoop> counted = countedLoop(*loop);
    if (!counted || !loop->child(Role::Body))
      continue;
    const bool writes = writesMemory(*loop);
    for (const uint64_t value : counted->values) {
      const bool isLikely = value == counted->values.back() ||
                            (writes && (subject.kernel || value == counted->values.front()));
      if (isLikely != likely)
        continue;
      Edit edit = keepOnly(subject, *loop, loop->child(Role::Body));
      for (const Node* use : counted->counter->uses)
        if (loop->child(Role::Body)->contains(*use))
          edit.patches.push_back(subject.replaceExpression(*use, *literal(*use->type, value)));
      edits.push_back(std::move(edit));
    }
  }
  return edits;
}

}  // namespace

std::vector<Edit> removeStatements(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Node& node : subject.tree.nodes)
    if (isRemovable(node))
      edits.push_back({{subject.removeStatement(node)}});
  return edits;
}

/// Replaces an `if` with the branch that the reference run took.
std::vector<Edit> takeBranches(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Node* branch : subject.tree.all(Kind::If)) {
    const Node* condition = branch->child(Role::Condition);
    const Trace::Site* site = subject.siteOf(*branch);
    std::optional<bool> holds;
    if (condition && condition->constant)
      holds = *condition->constant != 0;
    else if (site)
      holds = site->visits.empty() ? site->everEnabled : site->visits.back().enabled;
    if (holds)
      edits.push_back(keepOnly(subject, *branch, branch->child(*holds ? Role::Body : Role::Else)));
  }
  return edits;
}

/// Replaces an `if` with either branch, and a loop or a switch with its body.
std::vector<Edit> hoistBodies(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Node& node : subject.tree.nodes) {
    if (!node.isStatement() || !node.child(Role::Body))
      continue;
    edits.push_back(hoistBody(subject, node));
    if (const Node* otherwise = node.child(Role::Else))
      edits.push_back(keepOnly(subject, node, otherwise));
  }
  return edits;
}

/// Replaces a counted loop with an iteration that is likely to show the symptom.
std::vector<Edit> pickIterations(const Subject& subject) {
  return keepIterations(subject, /*likely=*/true);
}

/// Or with any other, for a symptom that depends on the data.
std::vector<Edit> pickOtherIterations(const Subject& subject) {
  return keepIterations(subject, /*likely=*/false);
}

}  // namespace gpu_reduce::cxx
