// What the candidates of a kernel must keep.
#pragma once

#include "oracles/kernels/experiment.h"

namespace gpu_reduce {

/// A few seconds of the interpreter.
constexpr uint64_t kReferenceSteps = uint64_t{1} << 29;

/// It only tightens: once one is interpreted, all must be.
struct Standard {
  Symptom symptom;
  Wrong wrong = Wrong::Unknown;
  std::string rule;  ///< That must keep firing, if the original is undefined.
  bool interpreted = false;
  bool onGpu = false;  ///< Whether the bad side runs there.
  SourceGuard source;
  size_t blankRegisters = 0;
  unsigned runs = 1;  ///< In which to look for the symptom.
  Limits limits;
  uint64_t referenceSteps = kReferenceSteps;
};

/// Whether the same side is at fault. Where that was unknown, it must not turn out to be both.
inline bool keepsBlame(Wrong before, Wrong after) {
  return before == Wrong::Unknown ? after != Wrong::Both : after == before;
}

/// A trial in which the candidate shows the symptom, with the same side at fault.
inline std::optional<Trial> reproduce(Sides& sides, const Case& candidate,
                                      const Reference& reference, const Standard& standard,
                                      const std::stop_token& stop) {
  if (!standard.symptom)
    return Trial();  // An undefined original whose sides agree: the rule is all there is to keep.
  std::optional<Trial> trial =
      Experiment(sides, candidate, reference, standard.limits, /*edited=*/true, stop)
          .reproduce(standard.symptom, standard.runs, standard.wrong);
  return trial && keepsBlame(standard.wrong, trial->wrong) ? trial : std::nullopt;
}

}  // namespace gpu_reduce
