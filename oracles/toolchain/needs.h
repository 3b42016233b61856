// Leaves in a case only the files that its builds and its runs read.
#pragma once

#include "oracles/outcome.h"

namespace gpu_reduce {

/// With the files that the sides name through {case} among its tools.
Case withNamedTools(const Case& subject);

/// A file that is only looked at, as make does with a prerequisite, is gone too or else is left
/// empty.
enum class LookedAt : uint8_t { Dropped, Emptied, Kept };

/// Its tools are then those that it names, and those that were read.
Case withOnly(Case subject, const Reads& reads, LookedAt lookedAt);

/// With the top of its tree as low as its files and flags allow.
Case withLowestTop(const Case& subject);

}  // namespace gpu_reduce
