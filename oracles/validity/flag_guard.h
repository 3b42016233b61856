// A reference that lacks one of the user's flags may be another program. It then vouches for
// nothing, and accuses nobody.
#pragma once

#include "oracles/validity/guard.h"

namespace gpu_reduce {

/// It comes last, since it overrules the others.
class FlagGuard final : public Guard {
 public:
  void calibrate(Examination& original, const std::stop_token& stop) override;
  void calibrateOnGoodSide(Examination& original, const Sides& sides,
                           const std::stop_token& stop) override;
  bool admits(Examination& candidate, const std::stop_token& stop) override;
  bool confirms(Examination& candidate, const Sides& sides, const std::stop_token& stop) override;

 private:
  std::string doubtedRule_;
  bool isOtherProgram_ = false;
};

}  // namespace gpu_reduce
