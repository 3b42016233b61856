#include "report/diagnose/findings.h"

namespace gpu_reduce::report {

Findings investigate(Bench& bench, const std::vector<fs::path>& compilers) {
  Findings findings{bench.differenceOf(bench.actual()), findBlame(bench)};
  findings.variants = tryVariants(bench, findings.blame, compilers);
  if (!bench.subject().launch && !bench.subject().has(Lang::Cuda) && bench.isProven())
    findings.constructs = findSourceFix(bench, /*mustBeUsable=*/false);
  return findings;
}

}  // namespace gpu_reduce::report
