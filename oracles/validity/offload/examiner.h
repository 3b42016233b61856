// Looks for the faults that only a program with directives or `do concurrent` can have, without a
// GPU.
#pragma once

#include <stop_token>

#include "oracles/output.h"
#include "oracles/validity/offload/diagnosis.h"

namespace gpu_reduce::offload {

/// The rules of the doubts that say that a check could not be made.
constexpr std::string_view kUncheckedData = "unchecked-data", kUnchecked = "unchecked";

/// Thread-safe, once the time limit is set.
class Examiner {
 public:
  Examiner(const Case& original, const OutputComparison& comparison);

  /// `expected` is what the program does on the host, if that is known.
  Diagnosis examine(const Case& program, const Outcome* expected, const std::stop_token& stop);

  /// For a program whose results are known to depend on memory that it has not set.
  std::optional<Finding> findUnsetRead(const Case& program, const std::stop_token& stop);

  void limitTime(Seconds limit) { timeLimit_ = limit; }

 private:
  struct Subject {
    Case program;
    std::vector<Outline> outlines;
    MarkedProgram marked;
    Build build;
    bool sharesMemory = false;
    Diagnosis diagnosis;  ///< So far: what the text shows, and what cannot be checked.
  };

  Subject prepare(const Case& given, const std::stop_token& stop);
  Simulation run(const Subject& subject, const Environment& settings, const std::stop_token& stop);
  void explainDeviation(Subject& subject, const Simulation& separate, const Outcome* expected,
                        const std::stop_token& stop);
  void blameUnmappedScalar(Subject& subject, const Outcome& expected, const std::stop_token& stop);
  bool dependsOnFill(const Subject& subject, const std::stop_token& stop);
  void blameUnsetRead(Subject& subject, const Simulation& simulation, const std::stop_token& stop);

  const OutputComparison& comparison_;
  Outliner outliner_;
  Simulator simulator_;
  Seconds timeLimit_{60};
};

}  // namespace gpu_reduce::offload
