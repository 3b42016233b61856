// Tells whether rounding is enough to explain why two runs print different numbers.
#pragma once

#include <vector>

#include "oracles/outcome.h"

namespace gpu_reduce::openacc {

/// `extremes` are runs that round every operation down or up. How far they stray from the good run
/// bounds, within a small factor, what another order of a reduction or a fused operation can do.
bool roundingExplains(const Outcome& good, const Outcome& bad,
                      const std::vector<Outcome>& extremes);

}  // namespace gpu_reduce::openacc
