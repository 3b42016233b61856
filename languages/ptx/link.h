// Joins the PTX of units that were compiled apart, as with -rdc or by GCC.
#pragma once

#include <string>
#include <vector>

namespace gpu_reduce::ptx {

/// One module, in which each unit finds what the others define. Throws an Error if one is
/// malformed.
std::string link(const std::vector<std::string>& units);

}  // namespace gpu_reduce::ptx
