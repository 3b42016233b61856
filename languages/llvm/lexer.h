// The tokens of LLVM IR as text, in any version.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace gpu_reduce::ir {

struct Token {
  enum class Kind : uint8_t {
    Word,
    Number,
    String,
    Local,   ///< %x
    Global,  ///< @x, $comdat, #0, !name or !0: what the module defines
    Mark,
  };

  Kind kind = Kind::Mark;
  bool startsLine = false;
  /// How many tokens it spans with all that it encloses: more than 1 for an opening bracket.
  uint32_t extent = 1;
  std::string_view text;

  bool is(Kind other) const { return kind == other; }
  bool is(std::string_view spelling) const { return text == spelling; }
  bool isMangled() const { return text.starts_with("@_Z"); }
};

/// A run of tokens in which the brackets are balanced.
using Tokens = std::span<const Token>;

struct Lexed {
  std::vector<Token> tokens;
  std::vector<std::string_view> comments;
};

/// Throws an Error for a bracket or a quote that is not matched.
Lexed lex(std::string_view text);

/// From the start of one view of a text to the end of another.
inline std::string_view through(std::string_view first, std::string_view last) {
  return {first.begin(), last.end()};
}

/// The tokens must not be empty.
inline std::string_view textOf(Tokens tokens) {
  return through(tokens.front().text, tokens.back().text);
}

/// What an opening bracket encloses.
inline Tokens inside(const Token& bracket) { return {&bracket + 1, bracket.extent - 2}; }

/// Splits at the commas outside brackets, and leaves out empty items.
std::vector<Tokens> splitList(Tokens tokens);

bool contains(Tokens tokens, std::string_view spelling);

}  // namespace gpu_reduce::ir
