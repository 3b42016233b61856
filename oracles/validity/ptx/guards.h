// The guards of a kernel.
#pragma once

#include <atomic>

#include "oracles/execution/kernel_harness.h"
#include "oracles/validity/guard.h"
#include "oracles/validity/ptx/reference.h"

namespace gpu_reduce {

/// What a run of the interpreter says of a case.
Examination examinationOf(const Case& subject, const std::shared_ptr<const Reference>& reference);

/// Runs the source on the interpreter.
class InterpreterGuard final : public Guard {
 public:
  explicit InterpreterGuard(CheckedBuilder& builder) : builder_(builder) {}

  /// Throws an Error if the source is malformed, or the launch does not fit it.
  void calibrate(Examination& original, const std::stop_token& stop) override;
  bool admits(Examination& candidate, const std::stop_token& stop) override;
  void tighten(const Examination& confirmed) override;

 private:
  CheckedBuilder& builder_;
  SourceGuard source_;
  Dim3 block_;  ///< A library's collective is made for one shape of block.
  std::atomic<size_t> blankRegisters_ = 0;
  std::atomic<uint64_t> steps_ = kReferenceSteps;
};

/// For a kernel that the interpreter cannot run to its end: a look at its registers, runs over
/// differently filled memory, and compute-sanitizer.
class SanitizerGuard final : public Guard {
 public:
  explicit SanitizerGuard(KernelHarness& harness) : harness_(harness) {}

  void calibrate(Examination& original, const std::stop_token& stop) override;
  void calibrateOnGoodSide(Examination& original, const Sides& sides,
                           const std::stop_token& stop) override;
  bool admits(Examination& candidate, const std::stop_token& stop) override;
  bool confirms(Examination& candidate, const Sides& sides, const std::stop_token& stop) override;

 private:
  void describe(Examination& examination) const;
  void excuseRounding(Examination& examination) const;

  KernelHarness& harness_;
  Limits limits_;
  size_t unsetRegisters_ = 0;
  std::optional<bool> ignoresFill_;
  std::optional<gpu::Findings> findings_;  ///< Nothing unless the good side runs on a GPU.
};

}  // namespace gpu_reduce
