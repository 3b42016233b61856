// Flang has no tokens. These are cut from its cooked text, where the parse tree tells the names
// from the keywords: in fixed form, nothing else does.

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "languages/fortran/worker/syntax.h"

namespace gpu_reduce::fortran {
namespace {

constexpr auto kPairs =
    std::to_array<std::string_view>({"::", "=>", "==", "/=", "<=", ">=", "**", "//", ".."});

bool isDigit(unsigned char c) { return std::isdigit(c); }
bool isLetter(unsigned char c) { return std::isalpha(c); }
bool isWordPart(unsigned char c) { return std::isalnum(c) || c == '_' || c == '$'; }
bool isQuote(char c) { return c == '"' || c == '\''; }

class Lexer {
 public:
  Lexer(const Syntax& syntax, std::string_view source, bool isFixedForm)
      : syntax_(syntax),
        text_(syntax.cooked),
        source_(source),
        isFixedForm_(isFixedForm),
        names_(text_.size() + 1) {
    for (const Syntax::Name& name : syntax.names)
      names_[name.begin] = &name;
    for (size_t at = 0; (at = source.find('\n', at)) != std::string_view::npos; ++at)
      lineEnds_.push_back(at);
  }

  Outline run() {
    for (size_t at = 0; at < text_.size(); ++at)
      at = text_[at] == '!' ? readDirective(at) : readStatement(at);
    for (const Syntax::Part& part : syntax_.parts)
      if (const Span span{tokenAt(part.begin), tokenAt(part.end)}; !isInDirective(span))
        outline_.parts.push_back({part.kind, span});
    std::ranges::stable_sort(outline_.parts, {}, [](const Outline::Part& part) {
      return std::pair(part.tokens.first, ~part.tokens.end);
    });
    return std::move(outline_);
  }

 private:
  using Piece = std::pair<Token::Kind, size_t>;  ///< A token's kind and its end.

  char peek(size_t at) const { return at < text_.size() ? text_[at] : '\n'; }
  Index tokenAt(size_t at) const { return std::ranges::lower_bound(starts_, at) - starts_.begin(); }
  bool isInDirective(Span span) const { return span.size() == 0 || inDirective_[span.first]; }

  size_t skip(size_t at, bool (*belongs)(unsigned char)) const {
    const auto isCut = [&](size_t i) {
      return names_[i] || (isFixedForm_ && belongs != isDigit && syntax_.origins[i].followsGap);
    };
    const size_t start = at;
    while (belongs(peek(at)) && (at == start || !isCut(at)))
      ++at;
    return at;
  }

  /// Of `.and.` and the like, or `at` if none starts there.
  size_t dottedEnd(size_t at) const {
    size_t end = at + 1;
    while (isLetter(peek(end)))
      ++end;
    return peek(at) == '.' && end > at + 1 && peek(end) == '.' ? end + 1 : at;
  }

  size_t stringEnd(size_t at) const {
    const char quote = text_[at];
    do
      at = std::min(text_.find(quote, at + 1), text_.size() - 1) + 1;
    while (peek(at) == quote);
    return at;
  }

  Piece number(size_t begin) const {
    size_t at = skip(begin, isDigit);
    if (peek(at) == 'h' && !names_[at]) {  // Hollerith
      const size_t length = std::strtoul(&text_[begin], nullptr, 10);
      return {Token::Kind::String, std::min(at + 1 + length, text_.size())};
    }
    if (peek(at) == '.' && dottedEnd(at) == at)
      at = skip(at + 1, isDigit);
    const size_t digits = at + 1 + (peek(at + 1) == '+' || peek(at + 1) == '-');
    if (std::string_view("edq").find(peek(at)) != std::string_view::npos && !names_[at] &&
        isDigit(peek(digits)))
      at = skip(digits, isDigit);
    return {Token::Kind::Number, at};
  }

  Piece piece(size_t at) const {
    const char first = text_[at];
    if (names_[at])
      return {names_[at]->kind, names_[at]->end};
    if (isQuote(first))
      return {Token::Kind::String, stringEnd(at)};
    if (isLetter(first) && isQuote(peek(at + 1)))  // z'ff'
      return {Token::Kind::String, stringEnd(at + 1)};
    if (isLetter(first))
      return {Token::Kind::Keyword,
              skip(at, [](unsigned char c) { return isLetter(c) || c == '_'; })};
    if (isDigit(first) || (first == '.' && isDigit(peek(at + 1))))
      return number(at);
    if (dottedEnd(at) != at)
      return {Token::Kind::Operator, dottedEnd(at)};
    if (text_.substr(at, 3) == "<<<" || text_.substr(at, 3) == ">>>")
      return {Token::Kind::Operator, at + 3};
    return {Token::Kind::Operator, at + 1 + std::ranges::count(kPairs, text_.substr(at, 2))};
  }

  size_t readStatement(size_t at) {
    const size_t first = starts_.size();
    while (peek(at) != '\n' && peek(at) != ';') {
      if (text_[at] == ' ') {
        ++at;
        continue;
      }
      Piece next = piece(at);
      if (starts_.size() == first && isDigit(text_[at]))
        next = {Token::Kind::Label, skip(at, isDigit)};
      else if (starts_.size() == first + 2 && outline_.tokens.back().text == "format" &&
               outline_.tokens[first].kind == Token::Kind::Label &&
               outline_.tokens.back().kind == Token::Kind::Keyword)
        next = {Token::Kind::String, text_.rfind(')', text_.find('\n', at)) + 1};
      at = add(at, next, /*inDirective=*/false);
    }
    return at;
  }

  /// Words in brackets are taken for names.
  size_t readDirective(size_t at) {
    const Index first = starts_.size();
    size_t sentinel = at + 1;
    while (sentinel < at + 5 && isWordPart(peek(sentinel)))
      ++sentinel;
    at = add(at, {Token::Kind::Keyword, sentinel}, /*inDirective=*/true);
    for (int depth = 0; peek(at) != '\n';) {
      depth += (text_[at] == '(') - (text_[at] == ')');
      const Token::Kind word = depth > 0 ? Token::Kind::Name : Token::Kind::Keyword;
      if (text_[at] == ' ')
        ++at;
      else
        at = add(at, isLetter(text_[at]) ? Piece(word, skip(at, isWordPart)) : piece(at), true);
    }
    outline_.parts.push_back({Kind::Directive, {first, static_cast<Index>(starts_.size())}});
    return at;
  }

  size_t add(size_t begin, Piece piece, bool inDirective) {
    const size_t end = std::max(piece.second, begin + 1);
    const Syntax::Origin &first = syntax_.origins[begin], &last = syntax_.origins[end - 1];
    Token token{.text = std::string(text_.substr(begin, end - begin)),
                .kind = piece.first,
                .isDeclared = names_[begin] && names_[begin]->isDeclared,
                .isExpanded = first.isExpanded || last.isExpanded,
                .isIncluded = first.isIncluded,
                .begin = first.offset,
                .end = std::max(first.offset, last.offset) + 1};
    for (size_t at = begin; at < end; ++at)
      token.spelling += syntax_.origins[at].spelling;
    while (last.isExpanded && token.end < source_.size() && isWordPart(source_[token.end]))
      ++token.end;
    token.end = token.isIncluded ? token.begin : std::min<size_t>(token.end, source_.size());
    token.line = 1 + std::ranges::lower_bound(lineEnds_, token.begin) - lineEnds_.begin();
    outline_.tokens.push_back(std::move(token));
    starts_.push_back(begin);
    inDirective_.push_back(inDirective);
    return end;
  }

  const Syntax& syntax_;
  std::string_view text_, source_;
  bool isFixedForm_;
  std::vector<const Syntax::Name*> names_;  ///< By where they start in the cooked text.
  std::vector<size_t> lineEnds_;

  Outline outline_;
  std::vector<size_t> starts_;  ///< Of each token, in the cooked text.
  std::vector<bool> inDirective_;
};

}  // namespace

Outline outlineOf(const Syntax& syntax, std::string_view source, bool isFixedForm) {
  return Lexer(syntax, source, isFixedForm).run();
}

}  // namespace gpu_reduce::fortran
