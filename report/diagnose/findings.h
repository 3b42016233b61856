// All that experiments tell of a bug, before any of it is put into words.
#pragma once

#include "report/diagnose/source_fix.h"
#include "report/diagnose/variants.h"

namespace gpu_reduce::report {

struct Findings {
  Difference difference;  ///< Of Bench::actual() from Bench::expected().
  Blame blame;
  Variants variants;
  /// For a program with directives: those whose rewriting or removal makes it right.
  std::optional<SourceFix> constructs;
};

/// See tryVariants for the compilers.
Findings investigate(Bench& bench, const std::vector<fs::path>& compilers);

}  // namespace gpu_reduce::report
