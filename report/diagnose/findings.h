// All that experiments tell of a bug, before any of it is put into words.
#pragma once

#include "report/diagnose/variants.h"

namespace gpu_reduce::report {

struct Findings {
  Difference difference;  ///< Of Bench::actual() from Bench::expected().
  Blame blame;
  Variants variants;
};

/// See tryVariants for the compilers.
Findings investigate(Bench& bench, const std::vector<fs::path>& compilers);

}  // namespace gpu_reduce::report
