// A line of a program's output, as its words and its numbers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reducer/case.h"

namespace gpu_reduce {

/// In POSIX's syntax, which awk takes too. Numbers are spelt as C or Fortran does; the asterisks of
/// a field that overflows are one; and eight hexadecimal digits are an address or a hash.
constexpr std::string_view kNumberPattern =
    R"([-+]?([0-9]*\.[0-9]+[-+][0-9][0-9][0-9]|([0-9]+\.?[0-9]*|\.[0-9]+)([eEdD][-+]?[0-9]+)?)"
    R"(|[Nn][Aa][Nn]|[Ii][Nn][Ff](inity|INITY)?)|\*\*+|0[xX][0-9a-fA-F]+)"
    R"(|[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]+)";

struct Line {
  explicit Line(std::string_view given);

  std::string text;
  /// With '#' for each number and the blanks before it, whose count changes with the number, and
  /// without blanks at the end.
  std::string shape;
  std::vector<std::string> numbers;

  /// Puts '#' in place of the number at a position, counted from 1.
  void blank(size_t position);
};

/// NaN if it is no decimal number.
double valueOfNumber(std::string number);
/// Whether two spellings mean the same, or floats that are close enough.
bool sameNumber(const std::string& expected, const std::string& actual, const Tolerance& tolerance);

}  // namespace gpu_reduce
