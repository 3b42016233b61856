#include "passes/text/tokens.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace gpu_reduce::text {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// Longest first. An escape is one mark, so that the end of a string that has none is sought once.
constexpr auto kOperators = std::to_array<std::string_view>(
    {"<<<", ">>>", "<<=", ">>=", "...", "::", "->",   "++",  "--",  "<<",
     ">>",  "<=",  ">=",  "==",  "!=",  "&&", "||",   "+=",  "-=",  "*=",
     "/=",  "%=",  "&=",  "|=",  "^=",  "##", "\\\\", "\\'", "\\\""});

bool isWordPart(unsigned char c) { return std::isalnum(c) || c == '_' || c == '$' || c >= 0x80; }

/// Each of these gives the length of the thing at the start of `rest`, or 0 if there is none.

size_t commentLength(std::string_view rest, std::string_view marker, bool mayClose) {
  if (rest.starts_with(marker) && !rest.starts_with("!$"))
    return std::min(rest.find('\n'), rest.size());
  if (mayClose && marker == "//" && rest.starts_with("/*"))
    if (const size_t close = rest.find("*/", 2); close != kNowhere)
      return close + 2;
  return 0;
}

size_t stringLength(std::string_view rest) {
  if (rest[0] != '"' && rest[0] != '\'')
    return 0;
  for (size_t i = 1; i < rest.size() && rest[i] != '\n'; i += rest[i] == '\\' ? 2 : 1)
    if (rest[i] == rest[0])
      return i + 1;
  return 0;
}

size_t numberLength(std::string_view rest) {
  if (!std::isdigit(static_cast<unsigned char>(rest[0])))
    return 0;
  const std::string_view exponents = rest.starts_with("0x") ? "pP" : "eEdD";
  const auto continues = [&](size_t i) {
    const bool isSign = rest[i] == '+' || rest[i] == '-';
    return isSign ? exponents.find(rest[i - 1]) != kNowhere : isWordPart(rest[i]) || rest[i] == '.';
  };
  size_t length = 1;
  while (length < rest.size() && continues(length))
    ++length;
  return length;
}

size_t wordLength(std::string_view rest) {
  return std::ranges::find_if_not(rest, isWordPart) - rest.begin();
}

size_t markLength(std::string_view rest) {
  for (const std::string_view spelling : kOperators)
    if (rest.starts_with(spelling))
      return spelling.size();
  return 1;
}

std::pair<Token::Kind, size_t> classify(std::string_view rest) {
  if (const size_t length = numberLength(rest))
    return {Token::Kind::Number, length};
  if (const size_t length = wordLength(rest))
    return {Token::Kind::Word, length};
  if (const size_t length = stringLength(rest))
    return {Token::Kind::String, length};
  return {Token::Kind::Mark, markLength(rest)};
}

void pairBrackets(std::vector<Token>& tokens) {
  constexpr std::string_view kOpening = "([{", kClosing = ")]}";
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const char first = tokens[i].text[0];
    if (kOpening.find(first) != kNowhere) {
      open.push_back(i);
    } else if (const size_t kind = kClosing.find(first);
               kind != kNowhere && !open.empty() && tokens[open.back()].text[0] == kOpening[kind]) {
      tokens[i].partner = open.back();
      tokens[open.back()].partner = i;
      open.pop_back();
    }
  }
}

}  // namespace

Tokens tokenize(const Source& source) {
  const std::string_view text = source.text.view(), marker = source.kind->comment;
  const size_t lastClose = text.rfind("*/");
  Tokens tokens;
  for (size_t at = 0; (at = text.find_first_not_of(" \t\n\r\f\v", at)) != kNowhere;) {
    const std::string_view rest = text.substr(at);
    const size_t comment = commentLength(rest, marker, lastClose != kNowhere && at < lastClose);
    const auto [kind, length] = comment ? std::pair(Token::Kind::String, comment) : classify(rest);
    (comment ? tokens.comments : tokens.code)
        .push_back({kind, rest.substr(0, length), at, at + length});
    at += length;
  }
  pairBrackets(tokens.code);
  return tokens;
}

}  // namespace gpu_reduce::text
