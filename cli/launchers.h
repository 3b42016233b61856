// The two ends of --launcher.
#pragma once

#include <memory>

#include "cli/options.h"
#include "oracles/judge/judge.h"

namespace gpu_reduce::cli {

/// Starts the launchers, if there are any; else runs stay on this machine.
std::shared_ptr<gpu::Pool> poolFor(const Options& options);

/// gpu-reduce worker: what a launcher is given to run.
int worker(const Words& words, const std::stop_token& interrupt);

}  // namespace gpu_reduce::cli
