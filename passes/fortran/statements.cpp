// Passes that remove statements, or the constructs around them.

#include <algorithm>
#include <utility>

#include "languages/directives/directives.h"
#include "passes/directives/passes.h"
#include "passes/fortran/layout.h"
#include "passes/fortran/passes.h"
#include "passes/fortran/rewrite.h"
#include "passes/fortran/types.h"

namespace gpu_reduce::fortran {
namespace {

template <typename Predicate>
std::vector<Edit> removeEach(const Subject& subject, Predicate isWanted) {
  std::vector<Edit> edits;
  for (const Node& node : subject.program.nodes)
    if (node.parent != kNone && isWanted(node))
      Rewrite(subject).remove(node).addTo(edits);
  return edits;
}

/// The loop directive that governs a loop, if one does.
const Node* regionOf(const Program& program, const Node& loop) {
  const Node& parent = program.nodes[loop.parent];
  return isLoopRegion(program, parent) ? &parent : nullptr;
}

/// The body of a loop, with a value in place of its variable and without the jumps out of it.
std::string iterationOf(const Subject& subject, const Node& loop, const Node* value) {
  const Program& program = subject.program;
  Rewrite body(subject);
  if (const Symbol* variable = program.symbolOf(loop); variable && value)
    for (const Index mention : variable->mentions)
      if (loop.tokens.contains(mention))
        body.replace(Span::of(mention), asOperand(*value, program.spell(value->tokens)));
  for (const Node& jump : subtree(program, loop)) {
    const std::string_view word = keywordOf(program, jump);
    if (jump.kind == Kind::Jump && (word == "exit" || word == "cycle") &&
        program.enclosing(jump, Kind::Do) == &loop)
      body.remove(jump);
  }
  std::string lines;
  for (const Node* statement : bodyOf(program, loop))
    lines += body.lines(*statement, subject.isFixedAt(loop.tokens.first));
  return lines;
}

/// In an `associate` or a `select type`, puts `b` in place of each name with `a => b`.
Rewrite withSelectors(const Subject& subject, const Node& construct) {
  const Program& program = subject.program;
  const Span head = program.child(construct, 0).tokens;
  Rewrite rewrite(subject);
  for (const Span item : program.itemsAt(program.find(head, "("))) {
    const Node* selector = program.expressionAt({item.first + 2, item.end});
    if (program.text(item.first + 1) != "=>" || !selector)
      continue;
    for (Index token = head.end; token < construct.tokens.end; ++token)
      if (program.text(token) == program.text(item.first) && program.text(token - 1) != "%")
        rewrite.replace(Span::of(token), asOperand(*selector, program.spell(selector->tokens)));
  }
  return rewrite;
}

/// `parallel loop` becomes `parallel`. If it collapses several loops, it moves on to the next one.
std::string withDirective(const Subject& subject, const Node& region, const std::string& lines) {
  const Program& program = subject.program;
  const bool isFixed = subject.isFixedAt(region.tokens.first);
  const std::string text = program.spell(program.child(region, 0).tokens) + '\n';
  const std::vector<offload::Directive> parsed = offload::parse(text, offload::Form::Free);
  if (parsed.empty())
    return lines;
  const auto spell = [&](const offload::Directive& directive) {
    const std::string line = offload::spell(directive, text, offload::Form::Free);
    return isFixed ? lineOf(std::string_view(line).substr(0, line.size() - 1), true) : line;
  };
  if (const auto inner = offload::collapsedLess(parsed.front()))
    return spell(*inner) + lines;
  if (!isComputeRegion(program, region))
    return lines;
  const offload::Directive compute = offload::withoutLoop(parsed.front());
  return spell(compute) + lines +
         spell(
             {.name = compute.name, .isEnd = true, .range = compute.range, .model = compute.model});
}

}  // namespace

std::vector<Edit> removeRegions(const Subject& subject) {
  return removeEach(subject,
                    [&](const Node& node) { return isComputeRegion(subject.program, node); });
}

std::vector<Edit> removeCalls(const Subject& subject) {
  return removeEach(subject, [](const Node& node) { return node.kind == Kind::Call; });
}

std::vector<Edit> removeStatements(const Subject& subject) {
  const Program& program = subject.program;
  return removeEach(subject, [&](const Node& node) {
    if (node.kind == Kind::Allocate || program.nodes[node.parent].kind == Kind::Guarded)
      return false;
    return isExecutable(program, node) && (node.kind != Kind::Do || !regionOf(program, node));
  });
}

std::vector<Edit> hoistBranches(const Subject& subject) {
  const Program& program = subject.program;
  std::vector<Edit> edits;
  for (const Node& node : program.nodes) {
    if (node.kind == Kind::Guarded) {
      const Index label = program.tokens[node.tokens.first].kind == Token::Kind::Label;
      const Index action = program.nodes[node.children.back()].tokens.first;
      Rewrite(subject).remove({node.tokens.first + label, action}).addTo(edits);
    }
    if (node.kind < Kind::If || node.kind > Kind::Block)
      continue;
    const Rewrite selectors = withSelectors(subject, node);
    std::string branch;
    for (const Index index : node.children) {
      const Node& child = program.nodes[index];
      if (child.kind < Kind::Head || child.kind > Kind::End)
        branch += selectors.lines(child, subject.isFixedAt(node.tokens.first));
      else if (!branch.empty())
        Rewrite(subject).replaceWithLines(node, std::exchange(branch, "")).addTo(edits);
    }
  }
  return edits;
}

std::vector<Edit> pickIterations(const Subject& subject) {
  const Program& program = subject.program;
  std::vector<Edit> edits;
  for (const Node& loop : program.nodes) {
    if (loop.kind != Kind::Do)
      continue;
    const Node* region = regionOf(program, loop);
    if (region && isInRoutine(program, loop))
      continue;  // It goes whole or stays parallel, as in passes/directives/.
    const Node& head = program.child(loop, 0);
    std::vector<const Node*> values = {nullptr};
    if (loop.name != kNone && head.children.size() >= 2)
      values = {&program.child(head, 0), &program.child(head, 1)};
    for (const Node* value : values) {
      const std::string lines = iterationOf(subject, loop, value);
      Rewrite(subject)
          .replaceWithLines(region ? *region : loop,
                            region ? withDirective(subject, *region, lines) : lines)
          .addTo(edits);
    }
  }
  return edits;
}

}  // namespace gpu_reduce::fortran
