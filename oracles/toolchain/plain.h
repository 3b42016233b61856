// Plainer commands that may show the same bug: one compiler in place of a build, a compiler in
// place of its wrapper, and one GPU in place of many.
#pragma once

#include "oracles/toolchain/compiler.h"
#include "oracles/toolchain/families.h"

namespace gpu_reduce {

/// A watched build as one line, with the compiler and the flags of that unit. For a program it has
/// the macros, headers and libraries of all. Nothing if the build does not compile the unit.
std::optional<Side> asOneCommand(const Side& side, const std::string& unit, Goal goal);

/// With that for each side that is a build. Nothing if one stays a build.
std::optional<Case> withoutBuilds(const Case& project, const std::string& lead, Goal goal);

/// The likeliest first. None unless a side is a build, and all that are were watched.
std::vector<Case> withoutBuilds(const Case& project);

/// For a compiler that fails: lines that stop earlier, and so cost less. The earliest come first.
std::vector<Case> stoppingEarlier(const Case& subject);

// Each of these gives nothing if it would change nothing.

std::optional<Case> forOneGpu(const Case& subject);
/// Without what the wrappers add, such as MPI.
std::optional<Case> withoutWrappers(const Case& subject);

}  // namespace gpu_reduce
