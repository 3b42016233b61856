// From a program with directives to the first execution of a region whose results differ, as a
// small program of its own.
#pragma once

#include "capture/narrowing.h"

namespace gpu_reduce::capture {

/// The name by which the step is removed like a pass.
constexpr std::string_view kNarrowToRegion = "first-region";

/// Whether the program offloads, and both of its sides run.
bool mayNarrowToRegion(const Case& program);

/// Records the regions in a build for the host, and replays each under the bad side. If none shows
/// the bug alone, it goes on with the statements around them. Its judge has found a mismatch.
std::optional<Narrowed> narrowToRegion(const Case& program, const JudgeOptions& judging,
                                       unsigned jobs, const std::stop_token& stop);

}  // namespace gpu_reduce::capture
