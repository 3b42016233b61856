// Turns a case into one at a lower level: its source compiled part of the way, and sides that go
// the rest.
#pragma once

#include <stop_token>
#include <vector>

#include "oracles/toolchain/artifact.h"
#include "reducer/case.h"

namespace gpu_reduce {

/// The cases in PTX or IR that may still show the bug, lowest first. Both sides of each start from
/// the same text, so a bug above that level is gone. Throws an Error that says why if there is
/// none.
std::vector<Case> descents(const Case& from, Format level, const std::stop_token& stop);

}  // namespace gpu_reduce
