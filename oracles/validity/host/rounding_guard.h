// Tells whether rounding is enough to explain why the sides of a program print different numbers.
#pragma once

#include "oracles/validity/guard.h"
#include "oracles/validity/host/program_reference.h"

namespace gpu_reduce {

/// It runs the reference with every operation rounded down, and up. How far that strays bounds,
/// within a small factor, what a fused operation or another order of a sum can do.
class RoundingGuard final : public Guard {
 public:
  explicit RoundingGuard(ProgramReference& reference) : reference_(reference) {}

  void calibrateOnMismatch(Examination& original, const Sides& sides,
                           const std::stop_token& stop) override;
  bool confirms(Examination& candidate, const Sides& sides, const std::stop_token& stop) override;

 private:
  /// Adds a doubt if so.
  bool mayBeRounding(Examination& examination, const Sides& sides, const std::stop_token& stop);

  ProgramReference& reference_;
  bool isAllowed_ = false;
};

}  // namespace gpu_reduce
