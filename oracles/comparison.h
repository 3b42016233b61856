// Finds how two outcomes differ, beyond what is tolerated.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "oracles/outcome.h"
#include "oracles/output.h"

namespace gpu_reduce {

struct DifferingElement {
  size_t argument = 0;
  uint64_t offset = 0;  ///< In bytes.
  Element type = Element::U32;
  uint64_t expected = 0, actual = 0;
};

struct Difference {
  bool pattern = false;                    ///< Only the actual PTX has it.
  bool endings = false;                    ///< Or the exit statuses. If so, no buffer was compared.
  bool output = false;                     ///< Or files.
  Words files;                             ///< Those that differ.
  uint64_t count = 0;                      ///< Of differing elements.
  std::vector<DifferingElement> elements;  ///< The first few thousand.
  uint64_t excused = 0;

  explicit operator bool() const { return pattern || endings || output || count > 0; }
};

/// How the prints of threads may be shuffled.
enum class Prints : uint8_t { WholeLines, Fragments, Unspecified };

/// How the results of a correct compiler may differ from those of another, for one launch.
struct Leniency {
  /// Asked only if the outputs differ. By default it is whole lines.
  std::function<Prints(const Outcome& expected)> prints;
  /// Lets a difference pass that the tolerance does not.
  std::function<bool(const DifferingElement&)> excuse;
  /// What the excused elements are, as it follows their number.
  std::function<std::string()> reason;
};

bool withinTolerance(Element type, uint64_t expected, uint64_t actual, const Tolerance& tolerance);

/// Of two runs of a kernel.
Difference compare(const Outcome& expected, const Outcome& actual, const Launch& launch,
                   const Tolerance& tolerance, const Leniency& leniency = {});

/// How the outcomes of one case and its candidates are compared, by whoever asks.
class Comparison {
 public:
  /// Throws an Error if the case has a pattern that is none.
  explicit Comparison(const Case& original);

  Difference between(const Outcome& expected, const Outcome& actual, const Case& subject,
                     const Leniency& leniency) const;
  /// See OutputComparison::learnNoise. A kernel has none. Says whether it has learnt any.
  bool learnNoise(const Outcome& a, const Outcome& b);

  /// Of a program.
  OutputComparison& ofPrints() { return prints_; }
  const OutputComparison& ofPrints() const { return prints_; }

 private:
  bool isKernel_;
  OutputComparison prints_;
};

}  // namespace gpu_reduce
