// Declares the PTX passes, which passes.def lists.
#pragma once

#include <vector>

#include "passes/ptx/program.h"

namespace gpu_reduce::ptx {

#define PASS(function, ...) std::vector<Edit> function(const Program&);
#include "passes/ptx/passes.def"
#undef PASS

/// Removes the functions and the module's variables that no root reaches, and leaves the bodies of
/// the others alone. The root is the launched kernel or, without a launch, each kernel.
Edit removalOfUnreached(const Program& program);

/// The module in a plain layout, without comments, and with registers, labels and the kernel's
/// parameters renamed in order.
std::string tidyText(const Program& program);

}  // namespace gpu_reduce::ptx
