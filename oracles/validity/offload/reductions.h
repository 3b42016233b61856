// Checks that a variable in a reduction clause is only ever updated with its operator. Each thread
// holds a partial result, so any other use depends on how the iterations are dealt out, which no
// run on one thread can show.
#pragma once

#include "oracles/validity/offload/diagnosis.h"

namespace gpu_reduce::offload {

void suspectReductions(const Source& source, const Outline& outline, Diagnosis& diagnosis);

}  // namespace gpu_reduce::offload
