#include "languages/ptx/lexer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "support/error.h"

namespace gpu_reduce::ptx {
namespace {

bool continuesWord(char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; }

bool isAmong(char c, std::string_view marks) { return marks.find(c) != marks.npos; }

}  // namespace

Lexer::Lexer(std::string_view text, std::string_view fileName)
    : rest_(text), fileName_(fileName), lastEnd_(text.data()) {
  next_ = scan();
}

Token Lexer::take() {
  const Token token = next_;
  lastEnd_ = token.text.data() + token.text.size();
  next_ = scan();
  return token;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text))
    failExpecting(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view description) {
  if (!at(kind))
    failExpecting(description);
  return take().text;
}

uint64_t Lexer::expectCount() {
  uint64_t count = 0;
  if (llvm::StringRef(next_.text).rtrim('U').getAsInteger(0, count))
    failExpecting("a whole number");
  take();
  return count;
}

void Lexer::skipPast(std::string_view text) {
  while (!at(text) && !at(Token::Kind::End))
    take();
  expect(text);
}

void Lexer::fail(std::string_view problem) const {
  throw Error("{}:{}: {}", fileName_, next_.line, problem);
}

void Lexer::failExpecting(std::string_view description) const {
  std::string found;
  llvm::raw_string_ostream stream(found);
  llvm::printEscapedString(next_.text.substr(0, 40), stream);
  fail(fmt::format("expected {}, but found {}; this is not valid PTX", description,
                   at(Token::Kind::End) ? "the end of the file" : "'" + found + "'"));
}

void Lexer::skipBlanks() {
  while (!rest_.empty()) {
    size_t length = 1;
    if (rest_[0] == '#' || rest_.starts_with("//")) {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (rest_.starts_with("/*")) {
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos)
        throw Error("{}:{}: this comment never ends; close it with */", fileName_, line_);
      length = end + 2;
      line_ += std::ranges::count(rest_.substr(0, length), '\n');
    } else if (rest_[0] == '\n') {
      ++line_;
    } else if (!llvm::isSpace(rest_[0])) {
      return;
    }
    rest_.remove_prefix(length);
  }
}

size_t Lexer::lengthOfNumber() const {
  const bool decimal = rest_.size() < 2 || rest_[0] != '0' || !llvm::isAlpha(rest_[1]);
  size_t n = 1;
  const auto signsExponent = [&] {
    return decimal && (rest_[n] == '+' || rest_[n] == '-') && llvm::toLower(rest_[n - 1]) == 'e';
  };
  while (n < rest_.size() && (llvm::isAlnum(rest_[n]) || rest_[n] == '.' || signsExponent()))
    ++n;
  return n;
}

/// `.5`, but not the modifier `.2d`.
bool Lexer::startsFraction() const {
  double number = 0;
  return rest_.size() > 1 && rest_[0] == '.' && llvm::isDigit(rest_[1]) &&
         llvm::to_float(rest_.substr(0, lengthOfNumber()), number);
}

size_t Lexer::lengthOfWord() const {
  size_t n = 1;
  while (n < rest_.size()) {
    if (continuesWord(rest_[n]))
      ++n;
    else if (rest_[0] == '.' && rest_.substr(n).starts_with("::"))
      n += 2;
    else
      break;
  }
  return n;
}

size_t Lexer::lengthOfString() const {
  for (size_t n = 1; n < rest_.size() && rest_[n] != '\n'; n += rest_[n] == '\\' ? 2 : 1)
    if (rest_[n] == '"')
      return n + 1;
  throw Error("{}:{}: this string never ends; close it with \"", fileName_, line_);
}

Token Lexer::scan() {
  skipBlanks();
  const auto cut = [&](Token::Kind kind, size_t length) {
    const Token token{kind, rest_.substr(0, length), line_};
    rest_.remove_prefix(length);
    return token;
  };
  if (rest_.empty())
    return cut(Token::Kind::End, 0);

  const char first = rest_[0];
  const bool wordFollows = rest_.size() > 1 && continuesWord(rest_[1]);
  if (llvm::isDigit(first) || startsFraction())
    return cut(Token::Kind::Number, lengthOfNumber());
  if (continuesWord(first) || (first == '%' && wordFollows))
    return cut(Token::Kind::Name, lengthOfWord());
  if (first == '.' && wordFollows)
    return cut(Token::Kind::DotWord, lengthOfWord());
  if (first == '"')
    return cut(Token::Kind::String, lengthOfString());
  const bool isDouble =
      rest_.size() > 1 &&
      (rest_[1] == first ? isAmong(first, "<>&|=") : rest_[1] == '=' && isAmong(first, "<>!"));
  return cut(Token::Kind::Punctuation, isDouble ? 2 : 1);
}

}  // namespace gpu_reduce::ptx
