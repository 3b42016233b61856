// Shows where the code goes wrong: the first value that differs, and the instructions at fault.
#pragma once

#include "report/diagnose/findings.h"
#include "report/document.h"
#include "report/evidence/shape.h"

namespace gpu_reduce::report {

struct Evidence {
  Document body, appendix;
  Shape shape;  ///< Of the code that is miscompiled.
  /// If not empty, a PTX source with the wrong thread's values in comments.
  std::string annotatedSource;
  std::vector<Source> files;  ///< To attach.
};

Evidence gatherEvidence(Bench& bench, const Findings& findings);

/// "arg1[7]"
std::string placeOf(const DifferingElement& element);

}  // namespace gpu_reduce::report
