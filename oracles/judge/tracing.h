// Records a trace in the best way that is open: on the interpreter, or else with probes.
#pragma once

#include "oracles/judge/apparatus.h"
#include "oracles/judge/experiment.h"
#include "reducer/trace.h"

namespace gpu_reduce {

/// For a program, that of the first launch that the bad side gets wrong. If nothing can be
/// recorded, the trace names at most a block.
Trace traceOf(const Case& current, Apparatus& apparatus, const Comparison& comparison,
              const Standard& standard, const std::stop_token& stop);

}  // namespace gpu_reduce
