// Picks out of all that a build has run the lines that lead to its executable.
#pragma once

#include "oracles/toolchain/compiler.h"

namespace gpu_reduce {

/// Fills in the lines and what they open. Of a build that failed, it takes all that compile. Throws
/// an Error if one reads the user's own folder in place of the copy.
WatchedBuild linesTo(const Side& side, const Build& build, const Activity& activity,
                     const PrivateTree& tree, const Setup& setup);

/// The line of the known compiler that a process comes to: its own, or the first below it.
std::optional<Words> driverBelow(const Activity& activity, size_t process);

/// Whether the file is a compiled module of Fortran.
bool isModule(const fs::path& path);

}  // namespace gpu_reduce
