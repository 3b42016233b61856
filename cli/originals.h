// The unreduced case of a result, on which a report tries its workarounds. It is kept in the user's
// cache, and never in the result, which is made to be sent.
#pragma once

#include "reducer/case.h"

namespace gpu_reduce::cli {

/// Unless it is large, or the cache cannot be written. The oldest make room.
void keepOriginal(const Case& original, const std::string& fingerprint);

/// As it is stated, if the case is a result and its original is still to be found.
std::optional<Case> originalOf(const Case& result);

}  // namespace gpu_reduce::cli
