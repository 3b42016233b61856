// Makes one unit of a kernel that is built with -rdc, and calls into other files.
#pragma once

#include <stop_token>

#include "reducer/case.h"

namespace gpu_reduce::capture {

/// The unit, one of cudaUnitsOf(program), with an #include at its end for each other unit that
/// defines a function which it needs.
Case withCallees(Case unit, const Case& program, const std::stop_token& stop);

}  // namespace gpu_reduce::capture
