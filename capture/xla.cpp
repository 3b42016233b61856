#include "capture/xla.h"

#include <re2/re2.h>

namespace gpu_reduce::capture {
namespace {

/// XLA dumps each module before its optimisations, of which tuning is one, and again after them.
bool isOptimising(const fs::path& dumps) {
  static const RE2 name(R"(module_(\d+)\..*(before|after)_optimizations\.txt)");
  std::map<uint64_t, bool> isDone;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(dumps, absent)) {
    uint64_t module = 0;
    if (std::string when; RE2::FullMatch(path.filename().native(), name, &module, &when))
      isDone[module] |= when == "after";
  }
  return !isDone.empty() && !isDone.rbegin()->second;
}

fs::path xlaDumpsOf(const PausedLaunch& launch) {
  static const RE2 flag(R"(.*--xla_dump_to=(?:["']([^"']*)|(\S+)))");
  std::string quoted, bare;
  RE2::PartialMatch(launch.variable("XLA_FLAGS"), flag, &quoted, &bare);
  return quoted + bare;
}

}  // namespace

/// The tuner fills and checks its buffers with kernels of its own, before and after each trial.
bool XlaTuning::owns(const PausedLaunch& launch) {
  constexpr uint64_t kLongestTrial = 32;
  const bool isOwn = launch.kernel.starts_with("_ZN15stream_executor3gpu");
  sinceOwnKernel_ = isOwn ? 0 : sinceOwnKernel_ + 1;
  return sinceOwnKernel_ <= kLongestTrial && isOptimising(xlaDumpsOf(launch));
}

}  // namespace gpu_reduce::capture
