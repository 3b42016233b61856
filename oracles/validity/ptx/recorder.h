// Makes a trace by watching the interpreter.
#pragma once

#include <optional>

#include "oracles/comparison.h"
#include "oracles/validity/ptx/reference.h"
#include "reducer/trace.h"

namespace gpu_reduce {

/// The trace of the subject's source, focused on the first thread to write an element that differs.
/// With `block`, only that block runs.
Trace recordTrace(const Reference& reference, const Difference& difference,
                  std::optional<uint64_t> block = std::nullopt);

/// For when no thread is seen to write a differing element: the linear index of the thread whose
/// share of the buffer holds it. With no such element it is the last thread, which is the guilty
/// one once the launch is as small as it can be.
uint64_t likelyWriter(const Difference& difference, const Launch& launch);

}  // namespace gpu_reduce
