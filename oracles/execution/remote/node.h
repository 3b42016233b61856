// The worker that a launcher starts. It outlives the kernels that fault, so that a job in the
// cluster's queue lasts for a whole reduction.
#pragma once

#include <stop_token>

namespace gpu_reduce::gpu {

/// Does the jobs that arrive on standard input, until it is told to quit, or that input ends.
void workForCluster(const std::stop_token& stop);

}  // namespace gpu_reduce::gpu
