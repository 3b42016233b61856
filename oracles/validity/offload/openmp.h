// OpenMP's rules on which threads share what, and the parts of it that the checks do not follow.
#pragma once

#include "oracles/validity/offload/diagnosis.h"

namespace gpu_reduce::offload {

/// The construct whose threads or teams the iterations are dealt out to. That is the loop itself if
/// it starts them, or has only lanes. Null if it is not in this procedure.
const Directive* bindingOf(const Directive& loop, const Outline& outline);

/// Whether the program itself may have seen to it that one thread runs all iterations.
bool mayRunSerially(const Directive& loop, const Outline& outline);

/// The rule of the doubts after which a run on one thread proves nothing of races or unset data.
constexpr std::string_view kUncheckedThreads = "unchecked-threads";

/// Names what only a run with many threads could show.
void suspectThreads(const Source& source, const Outline& outline, Diagnosis& diagnosis);

}  // namespace gpu_reduce::offload
