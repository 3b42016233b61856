#include "languages/ptx/constants.h"

#include <bit>

namespace gpu_reduce::ptx {
namespace {

using Kind = Operand::Kind;

constexpr std::pair<std::string_view, int> kPrecedences[] = {
    {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
    {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
    {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};

Operand integer(uint64_t bits, bool isUnsigned = false) {
  return {.kind = Kind::Integer, .isUnsigned = isUnsigned, .bits = bits};
}

template <typename Number>
std::optional<Operand> compare(std::string_view sign, Number a, Number b) {
  const std::pair<std::string_view, bool> outcomes[] = {
      {"==", a == b}, {"!=", a != b}, {"<", a < b}, {">", a > b}, {"<=", a <= b}, {">=", a >= b}};
  for (const auto& [comparison, holds] : outcomes)
    if (comparison == sign)
      return integer(holds);
  return std::nullopt;
}

std::optional<Operand> evaluateReals(std::string_view sign, double a, double b) {
  const std::pair<std::string_view, double> results[] = {
      {"+", a + b}, {"-", a - b}, {"*", a * b}, {"/", a / b}};
  for (const auto& [operation, result] : results)
    if (operation == sign)
      return Operand{.kind = Kind::Float64, .bits = std::bit_cast<uint64_t>(result)};
  return compare(sign, a, b);
}

std::optional<Operand> divide(std::string_view sign, uint64_t a, uint64_t b, bool isUnsigned) {
  if (b == 0)
    return std::nullopt;
  // Unlike C's, a remainder is always unsigned.
  if (sign == "%")
    return integer(a % b, /*isUnsigned=*/true);
  if (isUnsigned)
    return integer(a / b, isUnsigned);
  const auto divisor = static_cast<int64_t>(b);
  return integer(divisor == -1 ? -a : static_cast<int64_t>(a) / divisor);
}

std::optional<Operand> evaluateIntegers(std::string_view sign, const Operand& left,
                                        const Operand& right) {
  const uint64_t a = left.bits, b = right.bits;
  const bool isUnsigned = left.isUnsigned || right.isUnsigned;
  if (sign == "/" || sign == "%")
    return divide(sign, a, b, isUnsigned);
  const uint64_t shifted = left.isUnsigned ? a >> b % 64 : static_cast<int64_t>(a) >> b % 64;
  const std::tuple<std::string_view, uint64_t, bool> results[] = {
      {"+", a + b, isUnsigned},
      {"-", a - b, isUnsigned},
      {"*", a * b, isUnsigned},
      {"&", a & b, isUnsigned},
      {"|", a | b, isUnsigned},
      {"^", a ^ b, isUnsigned},
      {"<<", a << b % 64, left.isUnsigned},
      {">>", shifted, left.isUnsigned},
      {"&&", a != 0 && b != 0, false},
      {"||", a != 0 || b != 0, false}};
  for (const auto& [operation, bits, givesUnsigned] : results)
    if (operation == sign)
      return integer(bits, givesUnsigned);
  return isUnsigned ? compare(sign, a, b)
                    : compare(sign, static_cast<int64_t>(a), static_cast<int64_t>(b));
}

}  // namespace

int precedenceOf(std::string_view sign) {
  for (const auto& [known, precedence] : kPrecedences)
    if (known == sign)
      return precedence;
  return 0;
}

std::optional<Operand> evaluate(std::string_view sign, const Operand& left, const Operand& right) {
  if (left.is(Kind::Float64) && right.is(Kind::Float64))
    return evaluateReals(sign, std::bit_cast<double>(left.bits), std::bit_cast<double>(right.bits));
  if (left.is(Kind::Integer) && right.is(Kind::Integer))
    return evaluateIntegers(sign, left, right);
  return std::nullopt;
}

std::optional<Operand> evaluate(std::string_view sign, Operand constant) {
  if (sign == "+")
    return constant;
  if (sign == "-" && !constant.is(Kind::Integer)) {
    constant.bits ^= uint64_t{1} << (constant.is(Kind::Float32) ? 31 : 63);
    return constant;
  }
  if (!constant.is(Kind::Integer))
    return std::nullopt;
  if (sign == "-")
    return integer(-constant.bits, constant.isUnsigned);
  if (sign == "!")
    return integer(constant.bits == 0);
  return integer(sign == "~" ? ~constant.bits : constant.bits, /*isUnsigned=*/sign != ".s64");
}

}  // namespace gpu_reduce::ptx
