// The harness for a program that may offload. With a stand-in for the CUDA driver, the PTX that GCC
// has put into it runs on the interpreter, or on the warm GPU worker in place of a new CUDA
// process.
#pragma once

#include <atomic>

#include "languages/ptx/syntax.h"
#include "oracles/execution/kernel_harness.h"
#include "oracles/execution/program_harness.h"

namespace gpu_reduce {

/// The units of PTX that GCC has put into an executable, the program's own first.
std::vector<std::string> offloadedPtxIn(std::string_view image);

/// It interprets a side with run = "interpreter", and one that should run on a GPU if there is
/// none.
class DriverHarness final : public ProgramHarness {
 public:
  DriverHarness(const Case& original, const std::shared_ptr<gpu::Pool>& gpus)
      : ProgramHarness(gpus), gpus_(gpus), mayOffload_(original.setup->bad.run != Device::Host) {}

  bool hasStandIn() const override { return mayOffload_; }
  Outcome run(const Case& candidate, const Side& side, const Attempt& attempt,
              const std::stop_token& stop) override;

 private:
  std::atomic<bool> hasInterpreted_ = false;  ///< For lack of the GPU that a side asks for.
  std::shared_ptr<gpu::Pool> gpus_;
  bool mayOffload_;
  Cache<std::shared_ptr<const ptx::Module>> modules_{size_t{64} << 20};
  Cache<Outcome> runs_{size_t{64} << 20};
};

}  // namespace gpu_reduce
