#include "languages/ptx/operand_parser.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <bit>

#include "languages/ptx/constants.h"

namespace gpu_reduce::ptx {
namespace {

using Kind = Operand::Kind;

/// A constant takes any operator; a name only takes an offset.
int precedenceAfter(const Operand& left, const Token& token) {
  const bool applies = token.kind == Token::Kind::Punctuation &&
                       (left.isConstant() || token.text == "+" || token.text == "-");
  return applies ? precedenceOf(token.text) : 0;
}

}  // namespace

std::vector<Operand> OperandParser::operands(bool inCall) {
  std::vector<Operand> list;
  list.reserve(4);
  do
    list.push_back(operand(inCall));
  while (lexer_.accept(","));
  return list;
}

Operand OperandParser::operand(bool inCall) {
  const llvm::SaveAndRestore nested(depth_, depth_ + 1);
  if (depth_ > Lexer::kNestingLimit)
    lexer_.fail(fmt::format("brackets may nest at most {} deep", Lexer::kNestingLimit));

  const std::string_view first = lexer_.peek().text;
  Operand result;
  if (lexer_.accept("["))
    result = address();
  else if (lexer_.accept("{"))
    result = bracketed(Kind::Vector, "}");
  else if (inCall && lexer_.accept("("))
    result = bracketed(Kind::List, ")");
  else
    result = expression();
  result.text = lexer_.since(first);

  if (!lexer_.accept("|"))
    return result;
  Operand pair{.kind = Kind::Pair};
  pair.parts.push_back(std::move(result));  // An initialiser list would copy all that it holds.
  pair.parts.push_back(term());
  pair.text = lexer_.since(first);
  return pair;
}

Operand OperandParser::bracketed(Kind kind, std::string_view close) {
  Operand result{.kind = kind};
  if (!lexer_.at(close))
    result.parts = operands();
  lexer_.expect(close);
  return result;
}

Operand OperandParser::address() {
  Operand result{.kind = Kind::Address, .parts = {term()}};
  if (lexer_.at("+") || lexer_.at("-"))
    result.bits = expression().bits;
  if (lexer_.accept(","))
    std::ranges::move(operands(), std::back_inserter(result.parts));
  lexer_.expect("]");
  if (lexer_.at(".unified"))
    lexer_.take();
  return result;
}

Operand OperandParser::expression(int lowestPrecedence) {
  const std::string_view first = lexer_.peek().text;
  Operand left = term();
  while (const int precedence = precedenceAfter(left, lexer_.peek())) {
    if (precedence < lowestPrecedence)
      break;
    const std::string_view sign = lexer_.take().text;
    const Operand right = expression(precedence + 1);
    if (left.isConstant())
      left = require(evaluate(sign, left, right), sign);
    else
      left.bits =
          require(evaluate(sign, {.kind = Kind::Integer, .bits = left.bits}, right), sign).bits;
  }
  if (lowestPrecedence == 0 && left.is(Kind::Integer) && lexer_.accept("?")) {
    const Operand ifTrue = operand();
    lexer_.expect(":");
    const Operand ifFalse = operand();
    left = left.bits != 0 ? ifTrue : ifFalse;
  }
  left.text = lexer_.since(first);
  return left;
}

Operand OperandParser::require(std::optional<Operand> result, std::string_view sign) const {
  if (!result)
    lexer_.fail(fmt::format("'{}' cannot take these operands; this is not valid PTX", sign));
  return std::move(*result);
}

Operand OperandParser::term() {
  const llvm::SaveAndRestore nested(depth_, depth_ + 1);
  if (depth_ > Lexer::kNestingLimit)
    lexer_.fail(fmt::format("an operand may nest at most {} deep", Lexer::kNestingLimit));

  const std::string_view first = lexer_.peek().text;
  Operand result;
  if (lexer_.at(Token::Kind::Name)) {
    result = name();
  } else if (lexer_.at(Token::Kind::Number)) {
    result = number();
  } else if (lexer_.accept("(")) {
    result = parenthesised();
  } else if (first == "-" || first == "+" || first == "!" || first == "~") {
    result = prefixed(lexer_.take().text);
  } else {
    lexer_.failExpecting("an operand");
  }
  result.text = lexer_.since(first);
  return result;
}

/// A cast, or an expression.
Operand OperandParser::parenthesised() {
  if (lexer_.at(".s64") || lexer_.at(".u64")) {
    const std::string_view type = lexer_.take().text;
    lexer_.expect(")");
    return require(evaluate(type, term()), type);
  }
  Operand result = expression();
  lexer_.expect(")");
  return result;
}

Operand OperandParser::prefixed(std::string_view sign) {
  Operand result = term();
  if (result.isConstant())
    return require(evaluate(sign, std::move(result)), sign);
  result.negated ^= sign != "+";
  return result;
}

/// The address of an element. An index counts elements of the array's own type.
Operand OperandParser::element(Operand array) {
  const Variable& declared = scopes_.variable(array.index);
  Operand index = expression();
  lexer_.expect("]");
  const uint64_t offset =
      std::exchange(index.bits, 0) * declared.type.bytes() * declared.vectorWidth;
  if (index.is(Kind::Integer)) {
    array.bits = offset;
    array.isElement = true;
    return array;
  }
  return {.kind = Kind::Address, .isElement = true, .bits = offset, .parts = {array, index}};
}

Operand OperandParser::name() {
  const std::string_view word = lexer_.take().text;
  if (word == "_")
    return {.kind = Kind::Sink};
  if (word == "WARP_SZ")
    return {.kind = Kind::Integer, .bits = 32};
  if (word == "generic" && lexer_.accept("(")) {
    Operand symbol = expression();
    lexer_.expect(")");
    symbol.generic = true;
    return symbol;
  }
  Operand result = scopes_.lookUp(word);
  if (result.is(Kind::Variable) && lexer_.accept("["))
    return element(std::move(result));
  if (lexer_.at(Token::Kind::DotWord) && lexer_.adjacent()) {
    const std::string_view first = lexer_.take().text.substr(1);
    result.selector = lexer_.since(first);
  }
  return result;
}

Operand OperandParser::number() {
  const llvm::StringRef digits = lexer_.peek().text;
  Operand result{.kind = Kind::Integer};
  double real = 0;
  bool wellFormed = false;
  if (digits.starts_with_insensitive("0f") || digits.starts_with_insensitive("0d")) {
    result.kind = digits.starts_with_insensitive("0f") ? Kind::Float32 : Kind::Float64;
    wellFormed = llvm::to_integer(digits.drop_front(2), result.bits, 16);
  } else if (llvm::to_integer(digits.rtrim('U'), result.bits)) {
    wellFormed = true;
    result.isUnsigned = digits.ends_with("U") || result.bits > INT64_MAX;
  } else if (digits.find_first_of(".eE") != llvm::StringRef::npos && llvm::to_float(digits, real)) {
    result = {.kind = Kind::Float64, .bits = std::bit_cast<uint64_t>(real)};
    wellFormed = true;
  }
  if (!wellFormed)
    lexer_.failExpecting("a number of at most 64 bits");
  lexer_.take();

  if (!result.is(Kind::Integer) || !lexer_.accept("("))
    return result;
  Operand masked = expression();
  lexer_.expect(")");
  masked.byte = std::countr_zero(result.bits) / 8 % 8;
  return masked;
}

}  // namespace gpu_reduce::ptx
