// Names the constructs, directives, attributes and flags that no other guard knows, so that none of
// those vouches for what it has not checked.
#pragma once

#include "oracles/validity/guard.h"

namespace gpu_reduce {

class ConstructGuard final : public Guard {
 public:
  void calibrate(Examination& original, const std::stop_token& stop) override {
    admits(original, stop);
  }
  bool admits(Examination& candidate, const std::stop_token& stop) override;
};

}  // namespace gpu_reduce
