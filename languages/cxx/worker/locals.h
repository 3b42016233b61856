// Moves a function's scalar variables to registers, which saves most of the code, and checks that
// each has a value when it is used.
#pragma once

#include "languages/cxx/worker/marker.h"

namespace gpu_reduce::cxx {

/// Only the user's functions get the checks.
void promoteVariables(Marker& marker, llvm::Function& function, bool isUsers);

}  // namespace gpu_reduce::cxx
