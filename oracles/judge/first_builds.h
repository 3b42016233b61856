// Builds both sides of the original at once, and tells a compiler that hangs by the other's time.
#pragma once

#include "oracles/execution/harness.h"

namespace gpu_reduce {

struct FirstBuilds {
  Build good, bad;
  Seconds limit;  ///< After which the bad side's compiler counts as hung.

  bool crashes() const { return bad.failure && bad.failure->ending == Outcome::Ending::Crashed; }
  bool hangs() const;
};

FirstBuilds buildBothSides(const Case& original, Harness& harness, const std::stop_token& stop);

}  // namespace gpu_reduce
