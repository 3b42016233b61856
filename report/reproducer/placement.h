// The part of a reproducer's host file that a launch needs if it is not plain.
#pragma once

#include <string>

#include "support/launch.h"

namespace gpu_reduce::report {

/// Statements that set the context's limits, give each buffer argN its place deviceN, fill in the
/// pointers, and copy the buffers to the device.
std::string placeBuffers(const Launch& launch);

/// The statements that launch `kernel` with `args`, for a launch that has clusters.
std::string launchInClusters(const Launch& launch);

}  // namespace gpu_reduce::report
