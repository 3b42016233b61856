#include "oracles/execution/build_harness.h"

#include "support/error.h"

namespace gpu_reduce {

BuildHarness::BuildHarness(const Case& original) : pattern_(original.setup->emits, RE2::Quiet) {
  const std::string& origin = original.setup->patternOrigin;
  if (!original.launch)
    throw Error("{}: 'emits' looks at the PTX of a kernel; add a [launch] table", origin);
  if (!pattern_.ok())
    throw Error("{}: 'emits' is no regular expression: {}; write it in RE2's syntax", origin,
                pattern_.error());
}

Outcome BuildHarness::run(const Case& candidate, const Side& side, const Attempt& attempt,
                          const std::stop_token& stop) {
  const Build built = build(candidate, side, attempt, stop);
  if (built.failure)
    return {Outcome::Ending::Rejected, built.failure->cause, built.failure->details};
  if (!built.ptx)
    throw Error("{}: 'emits' looks at PTX, but the {} side makes none; add -ptx to its command",
                candidate.setup->patternOrigin, side.name);
  return {.emits = RE2::PartialMatch({built.ptx->data(), built.ptx->size()}, pattern_),
          .repeatable = true};
}

}  // namespace gpu_reduce
