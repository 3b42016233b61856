// What vouches for a kernel that the interpreter cannot run to its end: a look at its registers,
// runs over differently filled memory, and compute-sanitizer.
#pragma once

#include <stop_token>

#include "oracles/judge.h"
#include "oracles/kernels/sides.h"
#include "oracles/validity/reference.h"

namespace gpu_reduce {

/// How many registers of a source in PTX are read, but written nowhere. That is defined as long as
/// no result depends on them, but no vendor would trust it.
size_t countBlankRegisters(const Subject& subject);

/// A guard that the original passes, a candidate must pass.
class Guards {
 public:
  explicit Guards(Sides& sides) : sides_(sides) {}

  /// Puts the original to every guard. Sets the judgement's validity, adds its doubts, and makes
  /// its verdict Undefined if there is proof.
  void calibrate(const Case& original, const Reference& reference, const Outcome& good,
                 const Limits& limits, Judgement& judgement, const std::stop_token& stop);

  /// The guard that costs no run.
  bool admit(const Subject& candidate) const;

  /// The others.
  bool confirm(const Case& candidate, const Reference& reference, const Outcome& good,
               const Limits& limits, const std::stop_token& stop);

 private:
  bool ignoresFill(const Case& candidate, const Reference& reference, const Outcome& good,
                   const Limits& limits, const std::stop_token& stop);

  Sides& sides_;
  size_t unsetRegisters_ = 0;
  bool ignoresFill_ = false;
  gpu::Findings findings_;
};

}  // namespace gpu_reduce
