// The harness for a kernel, which runs on the GPU or on the interpreter.
#pragma once

#include "oracles/execution/harness.h"
#include "oracles/execution/pool.h"

namespace gpu_reduce {

/// Of a cubin or PTX whose names are those of the launch.
Outcome runOnGpu(gpu::Pool& gpus, const Blob& image, const Launch& launch, const Attempt& attempt,
                 const std::stop_token& stop);

class KernelHarness final : public Harness {
 public:
  /// Starts the GPU worker, if a side may need it.
  explicit KernelHarness(const Setup& setup,
                         std::shared_ptr<gpu::Pool> gpus = std::make_shared<gpu::Pool>());

  Outcome run(const Case& candidate, const Side& side, const Attempt& attempt,
              const std::stop_token& stop) override;
  /// Runs a cubin or PTX that no side has built.
  Outcome runImage(const Blob& image, const Launch& launch, const Attempt& attempt,
                   const std::stop_token& stop);

  /// For a side that builds, and runs on the GPU.
  gpu::Findings sanitize(const Case& candidate, const Side& side, const Attempt& attempt,
                         const std::stop_token& stop);

 private:
  Device deviceFor(const Side& side, const Build& build, const std::stop_token& stop);

  std::shared_ptr<gpu::Pool> gpus_;
  Cache<Outcome> runs_{size_t{64} << 20};
};

}  // namespace gpu_reduce
