// Rewrites a program so that one thread of the device does all its work, and data moves as before.
#pragma once

#include <string>
#include <string_view>

#include "languages/openacc/directives.h"

namespace gpu_reduce::openacc {

/// `parallel` becomes `serial`, and every loop and routine `seq`. `kernels` stays, since it copies
/// scalars that `serial` does not.
std::string serialised(std::string_view source, Form form);

}  // namespace gpu_reduce::openacc
