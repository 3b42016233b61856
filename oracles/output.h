// Compares what two runs of a program print, and the files that they write.
#pragma once

#include <memory>
#include <set>

#include "oracles/line.h"
#include "oracles/outcome.h"

namespace re2 {
class RE2;
}

namespace gpu_reduce {

/// Of both streams.
using Shapes = std::set<std::string>;
Shapes shapesOf(const Outcome& outcome);

/// What changes from one run of a correct program to the next: times, addresses, padding. A stream
/// is "stdout", "stderr", or "./" and the path of a file.
struct Noise {
  struct Place {
    static constexpr size_t kEach = 0;

    std::string stream, shape;
    size_t occurrence = kEach;  ///< Among the stream's lines of that shape, counted from 1.
    size_t position = 0;        ///< Among the numbers of the line, counted from 1.

    auto operator<=>(const Place&) const = default;
  };

  std::set<Place> numbers;
  std::map<std::string, std::set<size_t>> bytes;  ///< Of binary streams.
  std::set<std::string> files;                    ///< Patterns for those that cannot be compared.

  bool operator==(const Noise&) const = default;
};

/// The script that report/reproducer/comparer.cpp writes follows it step by step.
class OutputComparison {
 public:
  struct Rules {
    Tolerance tolerance;
    bool anyOrder = false;   ///< Of lines, as with those of a kernel's threads.
    bool anyFormat = false;  ///< Of numbers, since Fortran's compilers each have their own.
    Words ignoredFiles, ignoredLines;

    bool comparesValues() const { return anyFormat || tolerance != Tolerance(); }
  };

  /// Throws an Error if a pattern is none.
  explicit OutputComparison(Rules rules);

  /// Whether the runs end alike and leave the same, but for noise and the tolerance.
  bool same(const Outcome& a, const Outcome& b) const;
  bool sameText(std::string_view a, std::string_view b) const;
  /// The names of the streams in which they differ.
  Words differingStreams(const Outcome& a, const Outcome& b) const;

  /// The streams that count, by name. A run that states no files has none.
  Files streamsOf(const Outcome& run) const;
  /// The lines that count, with '#' for each number that is noise.
  std::vector<Line> linesOf(const std::string& stream, std::string_view text) const;

  /// Takes two runs that should be the same. From now on, what differs is noise.
  void learnNoise(const Outcome& a, const Outcome& b);
  /// Likewise, but only if that explains all of the difference. Says whether it does.
  bool learnIfAll(const Outcome& a, const Outcome& b);
  /// For runs over differently filled memory, whose binary files may differ in the padding of
  /// structs.
  void learnPadding(const Outcome& a, const Outcome& b);

  const Rules& rules() const { return rules_; }
  const Noise& noise() const { return noise_; }
  bool hasNoise() const { return noise_ != Noise(); }
  /// For the user: a sentence on each part of it.
  Words describeNoise() const;

 private:
  bool sameLine(const Line& a, const Line& b) const;
  bool sameStream(const std::string& name, const File& a, const File& b) const;
  void learnNumbers(const std::string& stream, std::string_view a, std::string_view b);

  Rules rules_;
  std::shared_ptr<const re2::RE2> ignoredLines_;
  Noise noise_;
};

/// One pattern for all of Rules::ignoredLines. Empty if there are none.
std::string patternOfIgnoredLines(const OutputComparison::Rules& rules);

}  // namespace gpu_reduce
