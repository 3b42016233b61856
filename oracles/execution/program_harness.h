// The harness for a whole program.
#pragma once

#include "oracles/execution/harness.h"
#include "oracles/execution/pool.h"

namespace gpu_reduce {

Execution executionFor(const Case& candidate, const Side& side, const Build& built,
                       const Attempt& attempt);

/// Of what decides its outcome.
Hash hashOf(const Execution& execution);

class ProgramHarness : public Harness {
 public:
  explicit ProgramHarness(std::shared_ptr<gpu::Pool> gpus) : gpus_(std::move(gpus)) {}

  /// A process may take long to get a GPU that others are starting on too.
  Patience patience() const override { return {Seconds(60), Seconds(2)}; }

  /// A fresh run has other contents in its heap, and the same image.
  Outcome run(const Case& candidate, const Side& side, const Attempt& attempt,
              const std::stop_token& stop) override;

 private:
  void requireGpu(const Case& candidate, const Side& side, const std::stop_token& stop);

  std::shared_ptr<gpu::Pool> gpus_;
  Cache<Outcome> runs_{size_t{64} << 20};
};

/// What a side's program gets: its own variables, and those that keep it on its device.
Environment environmentOf(const Side& side, const Setup& setup);

}  // namespace gpu_reduce
