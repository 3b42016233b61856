// The names by which a C++ source knows a kernel.
#pragma once

#include <string>

namespace gpu_reduce {

/// "ns::k<4>", as a launch in the same file would have it. A name that is not mangled stays.
std::string nameInSource(const std::string& symbol);

/// Just "k".
std::string baseName(const std::string& symbol);

/// By either of these, however the user spells the arguments of a template: `k<4>` for `k<4u>`.
bool isCalled(const std::string& symbol, const std::string& name);

}  // namespace gpu_reduce
