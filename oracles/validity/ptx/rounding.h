// For a kernel without a reference: finds out by experiment which differences are rounding.
#pragma once

#include <mutex>

#include "oracles/execution/kernel_harness.h"
#include "oracles/validity/guard.h"

namespace gpu_reduce {

/// Thread-safe. It runs nothing until it is asked about two floats that are close.
class RoundingExperiment {
 public:
  RoundingExperiment(KernelHarness& harness, Case subject, Limits limits)
      : harness_(harness), subject_(std::move(subject)), limits_(limits) {}

  /// Whether the sides agree on the element once neither may fuse operations, or the good side's
  /// own runs differ by about as much, as they do if atomics add in any order.
  bool explains(const DifferingElement& element);

 private:
  void run();

  KernelHarness& harness_;
  const Case subject_;
  const Limits limits_;

  std::once_flag once_;
  Outcome unfusedGood_, unfusedBad_;
  std::map<size_t, double> spreads_;  ///< By argument: the most by which an element varies.
};

}  // namespace gpu_reduce
