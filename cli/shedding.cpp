#include "cli/shedding.h"

#include "oracles/judge/stricter.h"
#include "support/error.h"

namespace gpu_reduce::cli {

std::shared_ptr<Judge> judgeForShedding(const Case& original, const Judgement& undefined,
                                        JudgeOptions options, const std::stop_token& stop) try {
  // Sides that never end cannot be compared.
  if (undefined.rule == "endless-loop" || undefined.rule == "deadlock")
    return nullptr;
  options.allowUndefined = options.sheds = true;
  auto judge = std::make_shared<Judge>(original, options);
  const Judgement compared = judge->judge(stop);
  // A side on the interpreter ends at the finding itself.
  const bool differ = compared.difference && judge->trialOfOriginal().good.finished() &&
                      judge->trialOfOriginal().bad.cause != undefined.rule;
  return differ && compared.obstacle.empty() ? judge : nullptr;
} catch (const Error&) {
  return nullptr;
} catch (const Cancelled&) {
  return nullptr;
}

Shed shedFinding(const std::vector<Source>& corrected, const Case& original,
                 const Language& language, Judge& judge, const JudgeOptions& judging,
                 SearchOptions options) {
  Shed shed;
  std::stop_source done;
  const std::stop_callback onStop(options.stop, [&] { done.request_stop(); });
  // Keeps a candidate whose verdict is a mismatch. False if it is an error.
  const auto isSound = [&](const Case& candidate, const std::stop_token& stop) {
    try {
      auto fresh = std::make_shared<Judge>(candidate, judging);
      if (fresh->judge(stop).verdict == Verdict::Mismatch) {
        shed = {candidate, std::move(fresh)};
        done.request_stop();
      }
    } catch (const Error&) {
      return false;
    }
    return true;
  };
  if (!corrected.empty())
    isSound({corrected, original.launch, original.setup}, {});

  Stricter oracle(judge, [&](const Case& candidate, const std::stop_token& stop) {
    return shed.judge ||
           (judge.confirm(candidate, stop) &&
            (judge.latest().verdict == Verdict::Undefined || isSound(candidate, stop)));
  });
  std::atomic<uint64_t> tests = 0;
  options.stop = done.get_token();
  options.onTest = [&](std::string_view) { ++tests; };
  if (!shed.judge)
    search(original, language, oracle, options);
  shed.tests = tests;
  return shed;
}

}  // namespace gpu_reduce::cli
