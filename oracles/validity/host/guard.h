// The guard of every program: its checked run on the host.
#pragma once

#include "oracles/validity/host/program_reference.h"

namespace gpu_reduce {

class HostGuard final : public Guard {
 public:
  /// The comparison learns what changes from one run of the original to the next.
  HostGuard(ProgramReference& reference, OutputComparison& comparison)
      : reference_(reference), comparison_(comparison) {}

  void calibrate(Examination& original, const std::stop_token& stop) override;
  void calibrateOnGoodSide(Examination& original, const Sides& sides,
                           const std::stop_token& stop) override;
  void calibrateOnMismatch(Examination& original, const Sides& sides,
                           const std::stop_token& stop) override;
  bool admits(Examination& candidate, const std::stop_token& stop) override;
  bool admitsWinner(Examination& candidate, const std::stop_token& stop) override;

 private:
  void describe(const CheckedRun& checked, Examination& examination) const;

  ProgramReference& reference_;
  OutputComparison& comparison_;
  CheckedRun::Reach reach_{};
  bool isUninitialised_ = false;
};

}  // namespace gpu_reduce
