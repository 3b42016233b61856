// What the ISA leaves open about the results of one launch: approximate instructions, fused or
// reordered arithmetic, NaN payloads, the order of atomics, addresses and clocks.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "languages/ptx/interpreter/interpreter.h"

namespace gpu_reduce::ptx {

class AllowedResults {
 public:
  /// `reference` is the finished run of variant 0 under `options`. Costs some more runs if it is
  /// open, and nothing otherwise.
  AllowedResults(const Module& module, const Launch& launch, const Options& options,
                 const Execution& reference);

  /// Whether a correct compiler may leave `actual` in an argument's buffer, at `offset`. `actual`
  /// is one element of the buffer as its user sees it: 1, 2, 4 or 8 bytes, aligned, and not
  /// necessarily of the width or type that the kernel stored.
  bool allows(uint32_t argument, uint64_t offset, std::string_view actual) const;

  /// Whether what the kernel prints is the same in every correct run, but for its order.
  bool fixesPrints() const;

  /// What is open, for a message: "ex2.approx.f32 at k.ptx:41". Empty if nothing is.
  std::string cause() const;

 private:
  struct Bounds;
  std::shared_ptr<const Bounds> bounds_;
};

}  // namespace gpu_reduce::ptx
