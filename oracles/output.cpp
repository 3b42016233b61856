#include "oracles/output.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <bit>
#include <cmath>

#include "oracles/comparison.h"

namespace gpu_reduce {
namespace {

/// With the blanks before it, since a column's padding changes with the number. Fortran leaves the
/// letter out of an exponent of three digits.
const RE2& decimal() {
  static const RE2 pattern(
      R"( *([-+]?(?:\d*\.\d+[-+]\d{3}\b|(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?)"
      R"(|\b(?i:nan|inf(?:inity)?)\b)|\*{2,}))",
      RE2::Latin1);
  return pattern;
}

std::string shapeOf(std::string_view line) {
  static const RE2 hexadecimal(R"(\b(0[xX][0-9a-fA-F]+|[a-f]*\d[0-9a-f]*|[a-f]{8,})\b)",
                               RE2::Latin1);
  std::string shape(line);
  RE2::GlobalReplace(&shape, hexadecimal, "0");
  RE2::GlobalReplace(&shape, decimal(), "#");
  return shape;
}

long double valueOf(std::string number) {
  static const RE2 exponent(R"(([\d.])(?:[dD]|([-+])))");
  RE2::Replace(&number, exponent, R"(\1e\2)");
  return number.starts_with('*') ? HUGE_VALL : std::strtold(number.c_str(), nullptr);
}

/// Wide enough for any integer of 64 bits.
std::vector<long double> exactNumbersIn(std::string_view text) {
  std::vector<long double> numbers;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string number; RE2::FindAndConsume(&rest, decimal(), &number);)
    numbers.push_back(valueOf(number));
  return numbers;
}

}  // namespace

std::vector<double> numbersIn(std::string_view text) {
  const std::vector<long double> numbers = exactNumbersIn(text);
  return {numbers.begin(), numbers.end()};
}

std::string withoutNumbers(std::string_view text) {
  std::string rest(text);
  RE2::GlobalReplace(&rest, decimal(), "#");
  return rest;
}

Shapes shapesOf(const Outcome& outcome) {
  Shapes shapes;
  for (const std::string* stream : {&outcome.output, &outcome.errors})
    for (const llvm::StringRef line : llvm::split(*stream, '\n'))
      if (!line.empty())
        shapes.insert(shapeOf(line));
  return shapes;
}

std::vector<std::string> OutputComparison::linesOf(std::string_view text) const {
  std::vector<std::string> lines;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    const auto shape = noise_.empty() ? noise_.end() : noise_.find(shapeOf(line));
    lines.push_back(shape == noise_.end() ? line.str() : *shape);
  }
  if (anyOrder_)
    std::ranges::sort(lines);
  return lines;
}

bool OutputComparison::sameLine(std::string_view a, std::string_view b) const {
  if (a == b || !comparesValues())
    return a == b;
  const auto close = [&](long double x, long double y) {
    if (x == y || (std::isnan(x) && std::isnan(y)))
      return true;
    return tolerance_ != Tolerance() &&
           withinTolerance(Element::F64, std::bit_cast<uint64_t>(double(x)),
                           std::bit_cast<uint64_t>(double(y)), tolerance_);
  };
  return llvm::StringRef(withoutNumbers(a)).rtrim() == llvm::StringRef(withoutNumbers(b)).rtrim() &&
         std::ranges::equal(exactNumbersIn(a), exactNumbersIn(b), close);
}

bool OutputComparison::sameText(std::string_view a, std::string_view b) const {
  return a == b || std::ranges::equal(linesOf(a), linesOf(b),
                                      [&](const auto& x, const auto& y) { return sameLine(x, y); });
}

bool OutputComparison::same(const Outcome& a, const Outcome& b) const {
  if (a.ending != b.ending || a.cause != b.cause)
    return false;
  // What a program has printed when it is cut short is chance.
  return !a.finished() ||
         (a.status == b.status && sameText(a.output, b.output) && sameText(a.errors, b.errors));
}

void OutputComparison::learnNoise(const Outcome& a, const Outcome& b) {
  for (const auto stream : {&Outcome::output, &Outcome::errors}) {
    const std::vector<std::string> first = linesOf(a.*stream), second = linesOf(b.*stream);
    for (const auto& [x, y] : llvm::zip(first, second))
      if (!sameLine(x, y) && shapeOf(x) == shapeOf(y))
        noise_.insert(shapeOf(x));
  }
}

}  // namespace gpu_reduce
