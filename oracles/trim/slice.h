// A kernel without its libraries and without C++, as a case of its own.
#pragma once

#include <stop_token>

#include "reducer/case.h"

namespace gpu_reduce {

/// The name by which the step is removed like a pass.
constexpr std::string_view kSlice = "slice";

struct KernelSlice {
  Case sliced;
  bool hasLibraryCode = false;  ///< Whether any of it was in a header.
};

bool maySlice(const Case& subject);

/// Of the kernel that the case launches. Without a launch, of all that its first unit of CUDA has.
/// Throws an Error that says why there is no slice.
KernelSlice sliceOf(const Case& whole, bool unrolls, const std::stop_token& stop);

/// Whether a kernel in CUDA has what a slice dissolves: types, templates, calls, loops or arrays.
bool hasStructure(const Case& kernel);

/// Whether it includes any header, which is quicker to tell than a slice is to make.
bool mayHaveLibrary(const Case& kernel);

}  // namespace gpu_reduce
