// Tells the launches of XLA's autotuner from those of the program. There are thousands of them, and
// no two runs need have the same.
#pragma once

#include "capture/application.h"

namespace gpu_reduce::capture {

class XlaTuning {
 public:
  /// For each launch in turn.
  bool owns(const PausedLaunch& launch);

 private:
  uint64_t sinceOwnKernel_ = UINT32_MAX;
};

}  // namespace gpu_reduce::capture
