// Repeats the sides of the original, to learn whether they differ and how often.
#pragma once

#include "oracles/judge/experiment.h"

namespace gpu_reduce {

struct Measurement {
  Trial trial;  ///< The first that shows a symptom, or else the first.
  Rate rate;
  bool goodIsUnstable = false;
};

/// Goes on from a first run of each side: for a moment if they differ every time, and else for up
/// to 30 runs. `comparison` is the experiment's, and learns what changes in the good side's output.
Measurement measure(const Experiment& experiment, Comparison& comparison, Outcome good,
                    Outcome bad);

}  // namespace gpu_reduce
