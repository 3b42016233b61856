// The guard of a program with directives: its run on the simulated device, and experiments with its
// sides.
#pragma once

#include <functional>
#include <stop_token>

#include "oracles/validity/guard.h"
#include "oracles/validity/offload/examiner.h"

namespace gpu_reduce::offload {

/// Whether it has such directives, and a side that may obey them.
bool uses(Model model, const Case& program);

/// Whether it has those of either model, or `do concurrent`.
bool needsOffloadGuard(const Case& program);

/// It comes after the guard of the host.
class OffloadGuard final : public Guard {
 public:
  OffloadGuard(const Case& original, const OutputComparison& comparison);

  void calibrate(Examination& original, const std::stop_token& stop) override;
  void calibrateOnMismatch(Examination& original, const Sides& sides,
                           const std::stop_token& stop) override;
  bool admits(Examination& candidate, const std::stop_token& stop) override;
  bool confirms(Examination& candidate, const Sides& sides, const std::stop_token& stop) override;

 private:
  Diagnosis examine(Examination& examination, const std::stop_token& stop);
  bool suspects(std::string_view rule) const;
  bool worksSerially(const Examination& examination, const Sides& sides,
                     const std::stop_token& stop) const;
  void blameTemporaries(Examination& original, const Sides& sides,
                        const std::stop_token& stop) const;
  void describeSides(Examination& examination) const;
  bool keepsDataClauses(const Case& candidate) const;

  const Case original_;
  const OutputComparison& comparison_;
  Examiner examiner_;
  Cache<Diagnosis> diagnoses_{size_t{8} << 20};

  std::vector<Doubt> doubts_;  ///< That a candidate may raise too.
  std::vector<Temporary> temporaries_;
  bool simulates_ = true;
  std::optional<bool> worksSerially_;  ///< Of the original, if that was tried.
};

}  // namespace gpu_reduce::offload
