// Takes a case in as it is stated, and asks its compilers and builds for the rest.
#pragma once

#include <functional>
#include <stop_token>

#include "reducer/case.h"

namespace gpu_reduce {

/// That of the GPU on which the sides will run, or 0 if there is none.
using Capability = std::function<int()>;

/// With commands that run in a private folder, the flags of each source, and all files that these
/// need. It builds a side only if that is the user's own build, and asks for the capability only if
/// a line has several targets. Throws an Error that says what to correct.
Case takeIn(const Case& stated, const Capability& capability, const std::stop_token& stop);

/// For a case that was taken in, after a change to its commands.
Case withNewCommands(const Case& changed, const std::stop_token& stop);

/// The side as it builds the kernels of one CUDA source of a program.
Side sideForKernels(const Side& side, const Source& unit, const Setup& setup);

/// For one of cudaUnitsOf(program) that has been given a launch: a case of its own, whose sides are
/// those lines. Throws an Error if there are none.
Case kernelCaseOf(const Case& program, const Case& unit, const std::stop_token& stop);

}  // namespace gpu_reduce
