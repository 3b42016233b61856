#include "oracles/judge/first_builds.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>

#include <future>

#include "oracles/toolchain/crash.h"
#include "support/cancellation.h"

namespace gpu_reduce {
namespace {

/// An optimiser may rightly take many times as long as a build without one.
Seconds limitAfter(const Build& good, const Setup& setup) {
  if (setup.compileTimeLimit > 0)
    return Seconds(setup.compileTimeLimit);
  if (setup.good.compile.empty() || good.failure)
    return setup.lacksGoodSide() ? Seconds(120) : kOriginalsLimit;
  return Seconds(15) + 30 * good.time;
}

}  // namespace

bool FirstBuilds::hangs() const { return crashes() && bad.failure->cause == kCompilerHangs; }

FirstBuilds buildBothSides(const Case& original, Harness& harness, const std::stop_token& stop) {
  const Setup& setup = *original.setup;
  const Clock::time_point start = Clock::now();
  std::stop_source tooLong;
  const std::stop_callback onStop(stop, [&] { tooLong.request_stop(); });
  const Attempt attempt{{.compile = std::max(kOriginalsLimit, Seconds(setup.compileTimeLimit))}};
  std::future<Build> bad = std::async(std::launch::async, [&] {
    return harness.build(original, setup.bad, attempt, tooLong.get_token());
  });
  const llvm::scope_exit ending([&] { tooLong.request_stop(); });

  FirstBuilds builds{harness.build(original, setup.good, {}, stop)};
  builds.limit = std::min(limitAfter(builds.good, setup), attempt.limits.compile);
  if (bad.wait_until(start + builds.limit) == std::future_status::ready)
    builds.bad = bad.get();
  else
    builds.bad = {
        .failure = Outcome{
            Outcome::Ending::Crashed, std::string(kCompilerHangs),
            fmt::format(
                "It was stopped after {:.0f} s. If it is only slow, raise --compile-time-limit.",
                builds.limit.count())}};
  return builds;
}

}  // namespace gpu_reduce
