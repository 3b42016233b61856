#include "oracles/line.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <cmath>

namespace gpu_reduce {
namespace {

RE2::Options asAwk() {
  RE2::Options options(RE2::Latin1);
  options.set_longest_match(true);
  return options;
}

bool isDecimal(const std::string& number) {
  static const RE2 decimal(R"((?i)[-+]?([\d.]+([ed]?[-+]\d+|[ed]\d+)?|nan|inf.*)|\*+)");
  return RE2::FullMatch(number, decimal);
}

}  // namespace

Line::Line(std::string_view given) : text(given) {
  // A word is taken whole, so that `info` holds no infinity.
  static const RE2 number(std::string(kNumberPattern), asAwk()),
      token(fmt::format("{}|[A-Za-z]+", kNumberPattern), asAwk());
  size_t copied = 0;
  for (re2::StringPiece found; token.Match(text, copied, text.size(), RE2::UNANCHORED, &found, 1);
       copied = found.end() - text.data()) {
    const llvm::StringRef before(text.data() + copied, found.data() - text.data() - copied);
    if (RE2::FullMatch(found, number)) {
      shape.append(before.rtrim(' ')).append("#");
      numbers.emplace_back(found.data(), found.size());
    } else {
      shape.append(before).append(found.data(), found.size());
    }
  }
  shape += llvm::StringRef(text).substr(copied).rtrim(" \t\r");
}

void Line::blank(size_t position) {
  numbers[position - 1] = "#";
  text = shape + "\t" + llvm::join(numbers, " ");
}

double valueOfNumber(std::string number) {
  static const RE2 exponent(R"(([\d.])(?:[dD]|([-+])))");
  if (!isDecimal(number))
    return NAN;
  RE2::Replace(&number, exponent, R"(\1e\2)");
  return number.starts_with('*') ? HUGE_VAL : std::strtod(number.c_str(), nullptr);
}

bool sameNumber(const std::string& expected, const std::string& actual,
                const Tolerance& tolerance) {
  if (expected == actual || !isDecimal(expected) || !isDecimal(actual))
    return expected == actual;
  // A double does not hold such an integer.
  static const RE2 longInteger(R"([-+]?\d{16,})");
  if (tolerance == Tolerance() && RE2::FullMatch(expected, longInteger) &&
      RE2::FullMatch(actual, longInteger))
    return false;
  const double a = valueOfNumber(expected), b = valueOfNumber(actual);
  if (!std::isfinite(a) || !std::isfinite(b))
    return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= std::max(tolerance.absolute + tolerance.relative * std::abs(a),
                                     static_cast<double>(tolerance.ulps) * 0x1p-52 * std::abs(a));
}

}  // namespace gpu_reduce
