// The harness for a symptom that shows as a compiler runs: a crash, a hang, or a pattern in what it
// prints or writes. Nothing else is run.
#pragma once

#include <re2/re2.h>

#include "oracles/execution/harness.h"

namespace gpu_reduce {

/// Whether the compiler has taken the source. It need not have a `main`, nor make a file.
bool isAccepted(const Build& build);

class BuildHarness final : public Harness {
 public:
  /// Throws an Error if the case's pattern is none, or cannot apply.
  explicit BuildHarness(const Case& original, const Harness* earlier = nullptr);

  Build build(const Case& candidate, const Side& side, const Attempt& attempt,
              const std::stop_token& stop) override;
  Outcome run(const Case& candidate, const Side& side, const Attempt& attempt,
              const std::stop_token& stop) override;

 private:
  RE2 pattern_;
};

}  // namespace gpu_reduce
