// Cuts PTX text into tokens, one at a time, skipping blanks and comments.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpu_reduce::ptx {

struct Token {
  enum class Kind : uint8_t {
    Name,     ///< ld, %r1, $L__BB0_1
    DotWord,  ///< .reg, .shared::cta, .2d
    Number,
    String,
    Punctuation,
    End,
  };

  Kind kind = Kind::End;
  std::string_view text;
  uint32_t line = 1;
};

class Lexer {
 public:
  /// How deeply scopes, or brackets, may nest.
  static constexpr unsigned kNestingLimit = 256;

  Lexer(std::string_view text, std::string_view fileName);

  const Token& peek() const { return next_; }
  bool at(Token::Kind kind) const { return next_.kind == kind; }
  bool at(std::string_view text) const { return next_.text == text; }
  /// Whether the next token follows the last one without a gap.
  bool adjacent() const { return next_.text.data() == lastEnd_; }

  Token take();
  bool accept(std::string_view text) {
    if (!at(text))
      return false;
    take();
    return true;
  }
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view description);
  uint64_t expectCount();

  /// Takes all tokens up to and including `text`.
  void skipPast(std::string_view text);

  /// The text from the start of `first` to the end of the last token taken.
  std::string_view since(std::string_view first) const { return {first.data(), lastEnd_}; }

  /// Throws an Error for the line of the next token.
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void failExpecting(std::string_view description) const;

 private:
  void skipBlanks();
  Token scan();
  bool startsFraction() const;
  size_t lengthOfNumber() const;
  size_t lengthOfWord() const;
  size_t lengthOfString() const;

  std::string_view rest_;
  std::string_view fileName_;
  uint32_t line_ = 1;
  Token next_;
  const char* lastEnd_;
};

}  // namespace gpu_reduce::ptx
