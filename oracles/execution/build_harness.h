// The harness for a symptom that shows in what a compiler writes. Nothing is run.
#pragma once

#include <re2/re2.h>

#include "oracles/execution/harness.h"

namespace gpu_reduce {

class BuildHarness final : public Harness {
 public:
  /// Throws an Error if the case's pattern is none, or cannot apply.
  explicit BuildHarness(const Case& original);

  Outcome run(const Case& candidate, const Side& side, const Attempt& attempt,
              const std::stop_token& stop) override;

 private:
  RE2 pattern_;
};

}  // namespace gpu_reduce
