// Compares what two runs of a program print.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "oracles/outcome.h"

namespace gpu_reduce {

/// Lines with each number replaced by '#'.
using Shapes = std::set<std::string>;

/// Of both streams.
Shapes shapesOf(const Outcome& outcome);

/// In the spellings of C and Fortran. The asterisks of a field that overflows count as infinity.
std::vector<double> numbersIn(std::string_view text);
std::string withoutNumbers(std::string_view text);

class OutputComparison {
 public:
  /// With `anyOrder`, lines may come in any order, as those of a kernel's threads do. With
  /// `anyFormat`, numbers are compared by value even without a tolerance, since Fortran's compilers
  /// each print them in their own way.
  OutputComparison(Tolerance tolerance, bool anyOrder, bool anyFormat = false)
      : tolerance_(tolerance), anyOrder_(anyOrder), anyFormat_(anyFormat) {}

  /// Whether the runs end alike and print the same, but for noise and the tolerance.
  bool same(const Outcome& a, const Outcome& b) const;
  bool sameText(std::string_view a, std::string_view b) const;

  /// Takes two runs that should be the same. From now on, the numbers of the lines in which they
  /// differ are noise: times, addresses.
  void learnNoise(const Outcome& a, const Outcome& b);
  const Tolerance& tolerance() const { return tolerance_; }
  bool takesAnyOrder() const { return anyOrder_; }
  bool comparesValues() const { return anyFormat_ || tolerance_ != Tolerance(); }
  const Shapes& noise() const { return noise_; }

 private:
  std::vector<std::string> linesOf(std::string_view text) const;
  bool sameLine(std::string_view a, std::string_view b) const;

  Tolerance tolerance_;
  bool anyOrder_, anyFormat_;
  Shapes noise_;
};

}  // namespace gpu_reduce
