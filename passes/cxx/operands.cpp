// Passes that replace an expression with a simpler one.

#include <fmt/core.h>

#include <algorithm>

#include "languages/cxx/places.h"
#include "passes/cxx/passes.h"

namespace gpu_reduce::cxx {
namespace {

bool canReplace(const Node& operand, const Node& whole) {
  if (operand.role == Role::Callee || !operand.isExpression())
    return false;
  if (whole.parent->is(Kind::Simple))
    return hasEffects(operand);
  return (operand.type->isNumber() && whole.type->isNumber()) ||
         operand.converted->identity == whole.type->identity;
}

/// Those of a record that is built in place count too, as in `(point){1, 2}.x`.
std::vector<const Node*> operandsOf(const Node& expression) {
  std::vector<const Node*> operands = expression.children;
  for (const Node* operand : expression.children)
    if (operand->type->kind == Type::Kind::Record &&
        operand->is(Kind::List, Kind::Construct, Kind::Cast, Kind::OtherExpression))
      std::ranges::copy(operandsOf(*operand), std::back_inserter(operands));
  return operands;
}

/// As two patches, so that edits inside the operand can go with it.
Edit keepOperand(const Subject& subject, const Node& whole, const Node& operand) {
  const bool needsParentheses = precedenceOf(operand) < precedenceAt(whole);
  return {{subject.replace({whole.span.first, operand.span.first}, needsParentheses ? "(" : ""),
           subject.replace({operand.span.end, whole.span.end}, needsParentheses ? ")" : "")}};
}

/// Whether running the node may change the place, or a variable that the value reads.
bool disturbs(const Node& node, const Place& place, const Node& value) {
  return std::ranges::any_of(node.subtree(), [&](const Node& name) {
    const Node& access = name.is(Kind::Name) ? accessOf(name) : name;
    const std::optional<Place> changed =
        name.is(Kind::Name) && !access.isRead ? placeOf(access) : std::nullopt;
    const auto readsIt = [&](const Node& input) {
      return input.is(Kind::Name) && input.target == changed->variable &&
             placeOf(accessOf(input))->overlaps(*changed);
    };
    return name.is(Kind::Label, Kind::Case) ||
           (changed && (changed->overlaps(place) || std::ranges::any_of(value.subtree(), readsIt)));
  });
}

/// The expressions that surely read what the definition left in the place.
std::vector<const Node*> readsOf(const Definition& definition, const Place& place) {
  const Node& variable = *place.variable;
  if (definition.target == &variable && isOnlyRead(variable))
    return variable.uses;
  std::vector<const Node*> reads;
  const std::vector<const Node*>& siblings = definition.statement->parent->children;
  for (const Node* next :
       std::span(std::ranges::find(siblings, definition.statement) + 1, siblings.end())) {
    const bool isLast = disturbs(*next, place, *definition.value);
    // An assignment reads before it writes, and so does the condition of an `if`.
    const Node* part = !isLast || definitionIn(*next) ? next
                       : next->is(Kind::If)           ? next->child(Role::Condition)
                                                      : nullptr;
    for (const Node& node : part ? part->subtree() : std::span<const Node>())
      if (node.isRead && !node.is(Kind::Parentheses) && placeOf(node) == place)
        reads.push_back(&node);
    if (isLast)
      break;
  }
  return reads;
}

std::optional<Edit> forwardValue(const Subject& subject, const Definition& definition) {
  const std::optional<Place> place = placeOf(*definition.target);
  if (!place || !place->isExact || !definition.value || definition.statement->role != Role::None)
    return std::nullopt;
  const Node &value = *definition.value, &target = *definition.target;
  const std::vector<const Node*> reads = readsOf(definition, *place);
  if (reads.empty() || (reads.size() > 1 && hasEffects(value)) ||
      reads.size() * value.span.size() >=
          definition.statement->span.size() + reads.size() * reads[0]->span.size())
    return std::nullopt;

  std::string text(subject.tree.text(value));
  Precedence precedence = precedenceOf(value);
  if (const auto constant = value.constant ? literal(*target.type, *value.constant) : std::nullopt;
      constant && target.type->isInteger()) {
    text = *constant;
    precedence = Precedence::Postfix;
  } else if (target.type->isNumber() && value.type->identity != target.type->identity) {
    text =
        fmt::format("({}){}", target.type->spelling, bound(text, precedence, Precedence::Prefix));
    precedence = Precedence::Prefix;
  }

  Edit edit;
  for (const Node* read : reads)
    edit.patches.push_back(subject.replaceExpression(*read, text, precedence));
  if (target.is(Kind::Variable) && target.type->isConst && value.constant)
    for (const Index token : subject.tree.hiddenUses(target))
      edit.patches.push_back(subject.replace(Span::of(token), text));
  // The clean-up would keep `x = x + 1` for the sake of the copies of `x + 1`.
  const auto readsItself = [&](const Node& node) { return node.isRead && placeOf(node) == place; };
  if (hasEffects(value) || std::ranges::any_of(value.subtree(), readsItself))
    edit.patches.push_back(subject.removeStatement(*definition.statement));
  return edit;
}

}  // namespace

/// Replaces an expression with one of its operands.
std::vector<Edit> useOperands(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Node& node : subject.tree.nodes) {
    if (node.is(Kind::Assignment) && node.word != "=" && node.token != kNone)
      edits.push_back({{subject.replace(Span::of(node.token), "=")}});
    if (!node.isExpression() || node.is(Kind::Parentheses) || node.role == Role::Step)
      continue;
    for (const Node* operand : operandsOf(node))
      if (canReplace(*operand, node))
        edits.push_back(keepOperand(subject, node, *operand));
  }
  return edits;
}

std::vector<Edit> foldConstants(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Node& node : subject.tree.nodes) {
    if (!node.constant || node.parent->constant || !isValue(node))
      continue;
    const std::optional<std::string> text = literal(*node.type, *node.constant);
    if (text && (!node.is(Kind::Literal) || text->size() < subject.tree.text(node).size()))
      edits.push_back({{subject.replaceExpression(node, *text)}});
  }
  return edits;
}

std::vector<Edit> useZeros(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Node& node : subject.tree.nodes)
    if (isValue(node) && node.type->isNumber() && !node.is(Kind::Parentheses) && node.constant != 0)
      edits.push_back({{subject.replace(node.span, "0")}});
  return edits;
}

/// Replaces the reads of a variable with the expression that it was given.
std::vector<Edit> forwardValues(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Definition& definition : definitionsBelow(subject.tree.nodes.front()))
    if (std::optional<Edit> edit = forwardValue(subject, definition))
      edits.push_back(std::move(*edit));
  return edits;
}

}  // namespace gpu_reduce::cxx
