// Some promises of a source are beyond any run's checks, such as C's `restrict` or its rule on
// types. A mismatch that goes when they are taken back points at the source.
#pragma once

#include "oracles/validity/guard.h"

namespace gpu_reduce {

class PromiseGuard final : public Guard {
 public:
  void calibrateOnMismatch(Examination& original, const Sides& sides,
                           const std::stop_token& stop) override;
};

}  // namespace gpu_reduce
