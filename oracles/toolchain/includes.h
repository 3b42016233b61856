// Finds the user's files that the sources include, by preprocessing them.
#pragma once

#include <stop_token>

#include "reducer/case.h"

namespace gpu_reduce {

/// Adds the headers and modules that a plain command of either side reads, and puts each module
/// before its users. The sources have their flags, and are on disk as the case has them.
Case withIncludes(Case subject, const std::stop_token& stop);

}  // namespace gpu_reduce
