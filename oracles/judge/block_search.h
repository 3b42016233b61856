// Finds the first block of a launch that shows the symptom, by running ever fewer of them.
#pragma once

#include <functional>
#include <optional>

#include "oracles/comparison.h"
#include "oracles/validity/ptx/subject.h"

namespace gpu_reduce {

struct GuiltyBlock {
  uint64_t index = 0;
  Difference difference;  ///< When it runs alone.
};

/// Runs both sides of a case, and returns how they differ if that is the symptom.
using Reproduce = std::function<std::optional<Difference>(const Case&)>;

/// For a PTX case. The kernel is rebuilt once, with a prologue that ends the blocks outside a
/// range, so the grid keeps its size. Nothing if no block shows the symptom without the others.
std::optional<GuiltyBlock> findGuiltyBlock(const Case& current, const Subject& subject,
                                           const Reproduce& reproduce);

}  // namespace gpu_reduce
