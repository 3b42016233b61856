#include "oracles/judge/judgement.h"

#include <cmath>

namespace gpu_reduce {

std::string_view nameOf(Verdict verdict) {
  constexpr std::string_view kNames[] = {"mismatch", "agree", "error", "undefined"};
  return kNames[static_cast<size_t>(verdict)];
}

std::string_view nameOf(Validity validity) {
  constexpr std::string_view kNames[] = {"unchecked", "sanitized", "interpreted"};
  return kNames[static_cast<size_t>(validity)];
}

std::string_view nameOf(Wrong wrong) {
  constexpr std::string_view kNames[] = {"unknown", "none", "good", "bad", "both"};
  return kNames[static_cast<size_t>(wrong)];
}

unsigned Rate::runsNeeded() const {
  if (!flaky())
    return 1;
  const double missed = 1 - static_cast<double>(shown) / runs;
  return std::max(3U, static_cast<unsigned>(std::ceil(std::log(0.05) / std::log(missed))));
}

}  // namespace gpu_reduce
