// gpu-reduce check: judges a case once.
#include <fmt/core.h>

#include <algorithm>

#include "cli/json.h"
#include "cli/launchers.h"
#include "cli/options.h"
#include "cli/summary.h"
#include "support/error.h"

namespace gpu_reduce::cli {

int check(const Words& words, const std::stop_token& interrupt) {
  // Looked for by hand, since even bad usage is to be answered with an object.
  const bool json = std::ranges::find(words, "--json") != words.end();
  try {
    const Options options(words, "check CASE [--json]", {kJsonOption});
    const JudgeOptions judging{.gpus = poolFor(options)};
    const Judgement judgement =
        Judge(takeIn(readCase(options.caseFlags()), judging, interrupt), judging).judge(interrupt);
    fmt::print("{}", json ? toJson(judgement) : summarise(judgement));
    return static_cast<int>(judgement.verdict);
  } catch (const std::runtime_error& error) {
    if (json)
      fmt::print("{}", toJson(Judgement{.message = error.what()}));
    throw;
  }
}

}  // namespace gpu_reduce::cli
