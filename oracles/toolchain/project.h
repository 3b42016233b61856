// Watches the user's own build once, to learn which files it compiles, and how.
#pragma once

#include "oracles/toolchain/compiler.h"

namespace gpu_reduce {

/// Builds the sides that are builds. The sources are then all that the executable is compiled from,
/// and the files include any that a build looked for outside them. Throws an Error if there is no
/// source to be had.
Case withWatchedBuilds(Case project, const std::stop_token& stop);

}  // namespace gpu_reduce
