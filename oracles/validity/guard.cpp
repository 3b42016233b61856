#include "oracles/validity/guard.h"

#include <future>

#include "support/error.h"

namespace gpu_reduce {

bool Sides::agreeOn(const Examination& examination, const Case& varied,
                    const std::stop_token& stop) const try {
  const auto run = [&](const Side& side, bool fresh) {
    if (side.expected)
      return &side == &varied.setup->good ? good : bad;
    const ShortCuts least = isBuild(side) ? ShortCuts::Builds : ShortCuts::None;
    return harness.run(varied, side, {attempt.limits, std::max(attempt.shortCuts, least), fresh},
                       stop);
  };
  std::future<Outcome> later =
      std::async(std::launch::async, run, std::cref(varied.setup->bad), false);
  const Outcome first = run(varied.setup->good, false);
  for (unsigned count = 0; count < runs; ++count) {
    const Outcome second = count == 0 ? later.get() : run(varied.setup->bad, true);
    if (!first.finished() || comparison.between(first, second, varied, examination.leniency))
      return false;
  }
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace gpu_reduce
