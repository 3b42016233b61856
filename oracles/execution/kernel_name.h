// The names by which a C++ source knows a kernel.
#pragma once

#include <string>

namespace gpu_reduce {

/// "ns::k<4>", as a launch in the same file would have it. A name that is not mangled stays.
std::string nameInSource(const std::string& symbol);

/// Just "k".
std::string baseName(const std::string& symbol);

}  // namespace gpu_reduce
