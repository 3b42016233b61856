// Finds the first LLVM pass that makes a side wrong, with -opt-bisect-limit.
#pragma once

#include "report/diagnose/bench.h"

namespace gpu_reduce::report {

struct BadPass {
  unsigned number = 0;
  std::string name;  ///< "EarlyCSEPass"
  bool inBackEnd = false;
  /// The IR without the pass and with it; for a pass of the back end, the PTX.
  std::optional<Blob> before, after;
};

struct Bisection {
  std::optional<BadPass> pass;
  bool needsNoPass = false;  ///< Whether the side is wrong with all optional passes skipped.
};

/// With `backEndOnly` the optimiser runs in full: its passes would only expose the bug.
Bisection bisect(Bench& bench, size_t stage, bool backEndOnly);

}  // namespace gpu_reduce::report
