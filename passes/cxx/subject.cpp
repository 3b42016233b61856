#include "passes/cxx/subject.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "support/characters.h"

namespace gpu_reduce::cxx {
namespace {

/// Whether two characters could be read as part of one token.
bool stick(char left, char right) {
  const auto isMark = [](char c) {
    return std::string_view("+-*/&|<>=:").find(c) != std::string_view::npos;
  };
  return (isInWord(left) && isInWord(right)) || (isMark(left) && isMark(right));
}

Patch patch(const Subject& subject, size_t begin, size_t end, std::string text) {
  const std::string& source = subject.tree.source;
  const char before = begin > 0 ? source[begin - 1] : '\n', after = source[end];
  if (text.empty())
    text = begin < end && stick(before, after) ? " " : "";
  else if (text.find('#') != std::string::npos)
    text = '\n' + text + '\n';
  else
    text = (stick(before, text.front()) ? " " : "") + text + (stick(text.back(), after) ? " " : "");
  return {begin, end, std::move(text), subject.source};
}

std::optional<std::string> floatLiteral(Element element, uint64_t bits) {
  const double value = valueOf(element, bits);
  if (!std::isfinite(value))
    return std::nullopt;
  std::string text = element == Element::F32 ? fmt::format("{}", static_cast<float>(value))
                                             : fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return element == Element::F32 ? text + 'f' : text;
}

}  // namespace

const Node* launchedKernel(const Case& current, const Tree& tree) {
  for (const Node& node : tree.nodes) {
    if (!node.isKernel || !current.launch || !node.child(Role::Body))
      continue;
    // The case may give the kernel's mangled name, or one such as ns::k<4>.
    std::string name = current.launch->kernel.substr(0, current.launch->kernel.find('<'));
    name.erase(0, name.rfind(':') + 1);
    const bool isNamed = name.empty() || name == node.word ||
                         name.find(fmt::format("{}{}", node.word.size(), node.word)) != name.npos;
    if (isNamed && node.childrenOf(Kind::Parameter).size() == current.launch->parameterCount())
      return &node;
  }
  return nullptr;
}

std::optional<size_t> Subject::argumentFor(const Node* parameter) const {
  if (!parameter || !parameter->is(Kind::Parameter) || parameter->parent != kernel)
    return std::nullopt;
  const std::vector<const Node*> parameters = parameter->parent->childrenOf(Kind::Parameter);
  return std::ranges::find(parameters, parameter) - parameters.begin();
}

const Trace::Site* Subject::siteOf(const Node& statement) const {
  const auto site = trace.sites.find(tree.tokens[statement.span.first].begin);
  return site == trace.sites.end() ? nullptr : &site->second;
}

bool Subject::isNamedElsewhere(std::string_view word) const {
  return std::binary_search(tree.includedWords.begin(), tree.includedWords.end(), word) ||
         std::ranges::any_of(otherTrees,
                             [&](const Tree* other) { return other->spellings.contains(word); });
}

Patch Subject::replace(Span span, std::string text) const {
  if (span.first >= span.end)
    return insertBefore(span.first, std::move(text));
  return patch(*this, tree.tokens[span.first].begin, tree.tokens[span.end - 1].end,
               std::move(text));
}

Patch Subject::insertBefore(Index token, std::string text) const {
  const size_t offset = token < tree.tokens.size() ? tree.tokens[token].begin : tree.source.size();
  return patch(*this, offset, offset, std::move(text));
}

Patch Subject::insertAfter(Index token, std::string text) const {
  return patch(*this, tree.tokens[token].end, tree.tokens[token].end, std::move(text));
}

Patches Subject::insertAround(const Node& statement, const std::string& before,
                              const std::string& after) const {
  const Index first = tree.withPragmas(statement).first, last = statement.span.end - 1;
  if (statement.parent->is(Kind::Block))
    return {insertBefore(first, before), insertAfter(last, after)};
  // The braces are patches of their own, so that edits of one statement can share them.
  return {insertBefore(first, "{ "), insertBefore(first, before), insertAfter(last, after),
          insertAfter(last, " }")};
}

Patch Subject::removeStatement(const Node& statement) const {
  Span span = tree.withPragmas(statement);
  if (statement.role == Role::Else && tree.text(span.first - 1) == "else")
    return remove({span.first - 1, span.end});
  const bool isInList =
      statement.parent->is(Kind::Block, Kind::File, Kind::Namespace, Kind::Record);
  return replace(span, isInList ? "" : ";");
}

Patches Subject::removeItems(const std::vector<Span>& items,
                             const std::set<size_t>& positions) const {
  Patches patches;
  bool oneStays = false;
  for (size_t i = 0; i < items.size(); ++i) {
    const bool goes = positions.contains(i);
    if (i > 0 && (goes || !oneStays))
      patches.push_back(remove({items[i - 1].end, items[i].first}));
    if (goes)
      patches.push_back(remove(items[i]));
    oneStays |= !goes;
  }
  return patches;
}

Patch Subject::replaceExpression(const Node& expression, const std::string& text,
                                 Precedence precedence) const {
  if (text.starts_with('-'))
    precedence = std::min(precedence, Precedence::Prefix);
  return replace(expression.span, bound(text, precedence, precedenceAt(expression)));
}

Patch Subject::addParameter(const std::string& declaration, Argument argument) const {
  const Span list = tree.bracket(kernel->token + 1);
  Patch added = insertBefore(list.end - 1, (list.size() > 2 ? ", " : "") + declaration);
  added.argument = std::make_shared<Argument>(std::move(argument));
  return added;
}

std::string Subject::rewritten(Span span, Patches patches) const {
  if (span.first >= span.end)
    return "";
  std::ranges::stable_sort(patches, {}, [](const Patch& p) { return std::pair(p.begin, ~p.end); });
  std::string text;
  size_t copied = tree.tokens[span.first].begin;
  const size_t end = tree.tokens[span.end - 1].end;
  for (const Patch& inner : patches) {
    if (inner.begin < copied || inner.end > end)
      continue;
    text += tree.source.substr(copied, inner.begin - copied) + inner.text;
    copied = inner.end;
  }
  return text + tree.source.substr(copied, end - copied);
}

Patches& operator+=(Patches& patches, const Patches& more) {
  patches.insert(patches.end(), more.begin(), more.end());
  return patches;
}

std::vector<Span> spansOf(const std::vector<const Node*>& nodes) {
  std::vector<Span> spans(nodes.size());
  std::ranges::transform(nodes, spans.begin(), &Node::span);
  return spans;
}

std::string bound(std::string_view text, Precedence has, Precedence needs) {
  return has < needs ? fmt::format("({})", text) : std::string(text);
}

bool isValue(const Node& expression) {
  return expression.isExpression() && (expression.isRead || !expression.isLvalue) &&
         expression.role != Role::Callee && expression.role != Role::Step &&
         !expression.parent->is(Kind::Simple);
}

std::optional<std::string> literal(const Type& type, uint64_t bits) {
  const std::optional<Element> element = elementOf(type);
  if (!element)
    return std::nullopt;
  if (isFloat(*element))
    return floatLiteral(*element, bits);
  const std::string_view width = type.bytes == 8 ? "ll" : "";
  bits = convert(bits, type);
  if (type.kind != Type::Kind::Unsigned || type.bytes < 4)
    return fmt::format("{}{}", static_cast<int64_t>(bits), width);
  return bits < 1000 ? fmt::format("{}u{}", bits, width) : fmt::format("{:#x}u{}", bits, width);
}

std::optional<Element> elementOf(const Type& type) {
  if (!type.isNumber() || type.bytes > 8 || (type.kind == Type::Kind::Float && type.bytes < 4))
    return std::nullopt;
  const char letter = type.kind == Type::Kind::Float    ? 'f'
                      : type.kind == Type::Kind::Signed ? 'i'
                                                        : 'u';
  return elementNamed(fmt::format("{}{}", letter, 8 * type.bytes));
}

Names::Names(const Tree& tree, Span span) {
  for (const auto& [word, tokens] : tree.spellings)
    if (const auto first = std::ranges::lower_bound(tokens, span.first);
        first != tokens.end() && *first < span.end)
      taken_.emplace(word);
}

std::string Names::fresh(std::string_view wish) {
  std::string name(wish);
  const std::string_view separator =
      std::isdigit(static_cast<unsigned char>(wish.back())) ? "_" : "";
  for (unsigned number = 2; !taken_.insert(name).second; ++number)
    name = fmt::format("{}{}{}", wish, separator, number);
  return name;
}

}  // namespace gpu_reduce::cxx
