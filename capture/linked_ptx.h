// Joins the PTX of units that were compiled apart, as with -rdc.
#pragma once

#include <string>
#include <vector>

namespace gpu_reduce::capture {

/// One module, in which each unit finds what the others define. Throws an Error if one is
/// malformed.
std::string linkPtx(const std::vector<std::string>& units);

}  // namespace gpu_reduce::capture
