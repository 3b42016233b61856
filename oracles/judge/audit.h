// Holds a result to its original by judging it afresh, with the user's exact commands, empty
// caches, and the checks that are too slow for every candidate.
#pragma once

#include "oracles/judge/judge.h"

namespace gpu_reduce {

/// Thread-safe.
class Audit {
 public:
  /// That judge has passed its verdict.
  Audit(std::shared_ptr<const Judge> original, JudgeOptions options)
      : original_(std::move(original)), options_(std::move(options)) {}

  /// The result's own judge, or null if it shows something else than the original. Throws an Error
  /// where its verdict would be one.
  std::unique_ptr<Judge> pass(const Case& result, const std::stop_token& stop) const;

 private:
  bool keepsWorkarounds(const Judge& result, const std::stop_token& stop) const;

  std::shared_ptr<const Judge> original_;
  JudgeOptions options_;
};

}  // namespace gpu_reduce
