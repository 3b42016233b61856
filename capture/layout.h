// Cuts the memory of a recorded launch into the buffers of a case. The code never changes.
#pragma once

#include <functional>
#include <stop_token>

#include "languages/ptx/syntax.h"
#include "oracles/outcome.h"
#include "support/launch.h"

namespace gpu_reduce::capture {

/// Runs the kernel on other data.
using Replay = std::function<Outcome(const Launch&)>;

/// `whole` has the application's addresses: as numbers in its parameters, and as the places of its
/// memory. In the result each pointer leads to a buffer of its own, which ends where the kernel
/// stops using it and may lie anywhere. Less of that is done where the replay shows that it would
/// change the results. `code` may be null.
Launch layOut(const Launch& whole, const ptx::Module* code, const Replay& replay,
              const std::stop_token& stop);

}  // namespace gpu_reduce::capture
