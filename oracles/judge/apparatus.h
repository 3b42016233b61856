// The one place that says which harness and which guards a case gets.
#pragma once

#include "oracles/judge/judge.h"
#include "oracles/validity/host/stand_in_harness.h"

namespace gpu_reduce {

struct Apparatus {
  /// Throws an Error if the case cannot run as it says.
  Apparatus(const Case& original, Comparison& comparison, const JudgeOptions& options);

  /// For a compiler that has crashed, which is a bug whatever the program would do.
  void runNothing(const Case& original);

  bool runsNothing = false;
  CheckedBuilder builder;
  ProgramReference programReference{builder};
  std::unique_ptr<Harness> harness;
  StandInHarness* standIn = nullptr;  ///< The harness, if it is one.
  std::vector<std::unique_ptr<Guard>> guards;
};

}  // namespace gpu_reduce
