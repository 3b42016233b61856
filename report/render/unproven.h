// The sections that take the place of a verdict, in a report on a case that is not proven.
#pragma once

#include "report/render/wording.h"

namespace gpu_reduce::report {

/// "A kernel gives other results with `ptxas 13.0.88`"
std::string titleOfUnproven(const Bench& bench, const Findings& findings);

void writeUnprovenSummary(const Facts& facts, Document& document);
void writeOpenQuestions(const Facts& facts, Document& document);

}  // namespace gpu_reduce::report
