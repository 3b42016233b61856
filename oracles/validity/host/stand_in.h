// Runs a CUDA program that is linked with the stand-in for the runtime, and serves its launches.
#pragma once

#include <functional>
#include <optional>

#include "oracles/execution/host/execute.h"
#include "oracles/validity/host/kernel_server.h"
#include "oracles/validity/ptx/checked_build.h"

namespace gpu_reduce {

/// Runs one launch of the program, given as a case of its own whose buffers have their addresses.
/// Throws an Error if it cannot. If the kernel does not finish, the program ends as it does.
using Launcher = std::function<Outcome(const Case& launch)>;

/// One case for each CUDA source of the program, with that source first.
std::vector<Case> cudaUnitsOf(const Case& program);

/// The launcher is called on another thread, for one launch at a time.
StandInRun runWithStandIn(const Case& program, Execution execution, CheckedBuilder& builder,
                          const Launcher& launcher, const std::stop_token& stop);

/// The device's heap does not last from one launch to the next, as it would on a GPU.
class LostHeap {
 public:
  /// For each launch, with the rule that it broke, if any. Throws an Error if that may be why.
  void note(const ptx::Module* code, std::string_view rule);

 private:
  bool mayHoldData_ = false;
};

}  // namespace gpu_reduce
