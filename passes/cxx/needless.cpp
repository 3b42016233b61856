#include "passes/cxx/needless.h"

#include <fmt/core.h>

#include <algorithm>

#include "languages/cxx/liveness.h"
#include "languages/cxx/places.h"

namespace gpu_reduce::cxx {
namespace {

Patches removeEnds(const Subject& subject, const Node& node) {
  return {subject.remove(Span::of(node.span.first)), subject.remove(Span::of(node.span.end - 1))};
}

bool hasLabels(const Node& function) {
  return std::ranges::any_of(function.subtree(),
                             [](const Node& node) { return node.is(Kind::Label, Kind::Case); });
}

/// Whether the declarations of a group could move to a wider or a narrower scope.
bool canMove(const Tree& tree, const Node& group) {
  const Node* function = group.enclosing(Kind::Function);
  const auto isAlone = [&](const Node* variable) {
    const auto isOther = [&](Index token) {
      const Node* node = tree.named[token];
      return function->span.contains(token) &&
             (!node || (node != variable && node->target != variable && !node->is(Kind::Member)));
    };
    return variable->is(Kind::Variable) && !variable->hasEffect &&
           std::ranges::none_of(tree.tokensSpelling(variable->word), isOther);
  };
  return function && std::ranges::all_of(group.children, isAlone) && !hasLabels(*function);
}

bool needsBraces(const Tree& tree, const Node& block, const std::vector<bool>& gone) {
  std::vector<const Node*> statements = block.children;
  std::erase_if(statements, [&](const Node* statement) { return gone[statement->span.end - 1]; });
  if (tree.text(block.span.first) != "{" || tree.withPragmas(block) != block.span)
    return true;
  if (block.parent->is(Kind::Block))
    return std::ranges::any_of(statements, [&](const Node* statement) {
      return statement->is(Kind::Group) && !canMove(tree, *statement);
    });
  if (!(block.parent->is(Kind::If) || block.parent->isLoop()) || statements.size() != 1 ||
      hasOwnDirectives(tree, block))
    return true;
  const Node& only = *statements.front();
  // Without them, an `else` that follows could go to another `if`.
  if (only.is(Kind::If) || only.isLoop())
    return tree.text(block.span.end) == "else";
  return only.is(Kind::Group, Kind::Label, Kind::Case, Kind::OtherStatement) ||
         (only.is(Kind::Simple) && tree.text(only.span.end - 1) != ";");
}

bool needsParentheses(const Tree& tree, const Node& parentheses) {
  // They are part of a fold expression.
  if (tree.text(parentheses).find("...") != std::string_view::npos)
    return true;
  const Node& inner = withoutParentheses(parentheses);
  if (parentheses.parent->is(Kind::Parentheses))
    return false;
  return (inner.is(Kind::Macro) && !inner.constant && inner.span.size() == 1) ||
         parentheses.role == Role::Callee || parentheses.parent->is(Kind::OtherExpression) ||
         precedenceOf(inner) < precedenceAt(parentheses);
}

bool needsCast(const Tree& tree, const Node& cast) {
  const Node &operand = *cast.children[0], &parent = *cast.parent;
  if (cast.isGeneric || cast.word != "(" || !cast.type->isNumber() || !operand.type->isNumber() ||
      operand.is(Kind::Macro))
    return true;
  if (operand.type->identity == cast.type->identity)
    return false;
  const bool isAssigned = parent.is(Kind::Assignment)
                              ? parent.word == "="
                              : parent.is(Kind::Variable) && tree.text(parent.token - 1) != "auto";
  return !isAssigned || parent.type->identity != cast.type->identity;
}

/// `*(p + i)` becomes `p[i]`.
Patches subscript(const Subject& subject, const Node& dereference) {
  const Node& sum = withoutParentheses(*dereference.children[0]);
  if (!sum.is(Kind::Binary) || sum.word != "+" || !sum.children[0]->is(Kind::Name) ||
      !sum.children[1]->type->isInteger())
    return {};
  return {subject.replace(dereference.span, fmt::format("{}[{}]", sum.children[0]->word,
                                                        subject.tree.text(*sum.children[1])))};
}

/// `int x; ... x = 1;` becomes `... int x = 1;`.
Patches join(const Subject& subject, const Node& variable, const std::vector<bool>& gone) {
  std::vector<const Node*> uses = variable.uses;
  std::erase_if(uses, [&](const Node* use) { return gone[use->span.first]; });
  const Node& group = *variable.parent;
  const bool hasValue = variable.span.end > variable.token + 1 && !gone[variable.token + 1];
  if (hasValue || !variable.isAutomatic || !variable.type->isScalar() ||
      group.children.size() > 1 || group.role != Role::None || uses.empty())
    return {};
  const Node* writer = writerOf(*uses.front());
  if (!writer || writer->word != "=" || !writer->parent->is(Kind::Simple))
    return {};
  const Node& block = *writer->parent->parent;
  const auto isInScope = [&](const Node* use) {
    return block.contains(*use) && !writer->children[1]->contains(*use);
  };
  if (!block.is(Kind::Block) || !std::ranges::all_of(uses, isInScope) ||
      !canMove(subject.tree, group))
    return {};
  return {subject.removeStatement(group),
          subject.replace(uses.front()->span,
                          std::string(subject.tree.text({group.span.first, variable.token + 1})))};
}

}  // namespace

Patches removeNeedless(const Subject& subject, const Node& node, const std::vector<bool>& gone) {
  if (node.is(Kind::Block) && !needsBraces(subject.tree, node, gone))
    return removeEnds(subject, node);
  if (node.is(Kind::Parentheses) && !needsParentheses(subject.tree, node))
    return removeEnds(subject, node);
  if (node.is(Kind::Cast) && !needsCast(subject.tree, node))
    return {subject.remove({node.span.first, node.children[0]->span.first})};
  if (node.is(Kind::Unary) && node.word == "*" && !node.children.empty())
    return subscript(subject, node);
  if (node.is(Kind::Variable))
    return join(subject, node, gone);
  return {};
}

}  // namespace gpu_reduce::cxx
