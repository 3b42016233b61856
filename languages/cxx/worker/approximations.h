// Rewrites floating-point operations as nvcc's flags for fast maths do.
#pragma once

#include "languages/cxx/lowering.h"

namespace llvm {
class Module;
}

namespace gpu_reduce::cxx {

/// Before libdevice is linked in.
void approximate(llvm::Module& module, Approximations allowed);

}  // namespace gpu_reduce::cxx
