// The harness for a CUDA program. It can run our own build of the host's part with a side's build
// of the kernels, which takes neither the side's host compiler nor a new CUDA process.
#pragma once

#include "oracles/execution/kernel_harness.h"
#include "oracles/execution/program_harness.h"
#include "oracles/validity/host/program_reference.h"

namespace gpu_reduce {

/// It does so for a side with run = "interpreter", and as a short cut. The reference must have been
/// calibrated.
class StandInHarness final : public ProgramHarness {
 public:
  StandInHarness(const Case& original, ProgramReference& reference,
                 const std::shared_ptr<gpu::Pool>& gpus)
      : ProgramHarness(gpus), reference_(reference), kernels_(*original.setup, gpus) {}

  bool hasStandIn() const override { return true; }
  Build build(const Case& candidate, const Side& side, const Attempt& attempt,
              const std::stop_token& stop) override;
  Outcome run(const Case& candidate, const Side& side, const Attempt& attempt,
              const std::stop_token& stop) override;

  /// The first launch of each kernel that the sides do not run alike, in their order. The program
  /// goes on with the good side's results.
  std::vector<Case> differingLaunches(const Case& program, size_t most, const Attempt& attempt,
                                      const std::stop_token& stop);

  /// One launch of the program. Throws an Error if it cannot start.
  Outcome launch(const Case& one, const Side& side, const Attempt& attempt,
                 const std::stop_token& stop);

 private:
  ProgramReference& reference_;
  KernelHarness kernels_;
};

}  // namespace gpu_reduce
