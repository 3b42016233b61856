#include "oracles/judge/audit.h"

#include <llvm/ADT/STLExtras.h>

#include "oracles/toolchain/variation.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

bool showsSameBug(const Judgement& original, const Judgement& result) {
  const auto isOld = [&](const Note& note) {
    return note.rule.empty() || std::ranges::count(original.notes, note.rule, &Note::rule) > 0;
  };
  if (result.verdict != original.verdict || result.rule != original.rule ||
      !result.obstacle.empty())
    return false;
  if (original.verdict == Verdict::Undefined)
    return true;
  return (result.validity != Validity::Unchecked || original.validity == Validity::Unchecked) &&
         llvm::all_of(result.notes, isOld) && keepsBlame(original.suspect, result.suspect) &&
         (original.rate.flaky() || !result.rate.flaky());
}

std::optional<Side> onHost(Side side) {
  return std::exchange(side.run, Device::Host) == Device::Gpu ? std::optional(side) : std::nullopt;
}

/// Nothing if that cannot be tried.
std::optional<bool> isFixedBy(std::optional<Side> (*change)(Side), const Judge& judge,
                              const std::stop_token& stop) try {
  const Experiment experiment = judge.experimentOnOriginal(stop);
  const std::optional<Side> side = change(experiment.subject().setup->bad);
  if (!side || (side->run == Device::Host && experiment.subject().launch))
    return std::nullopt;
  const Outcome outcome = experiment.run(*side, /*fresh=*/false);
  if (outcome.ending == Outcome::Ending::Rejected)
    return std::nullopt;
  return !experiment.compare(judge.trialOfOriginal().good, outcome);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

/// The result is asked first, since it is quick to build.
bool Audit::keepsWorkarounds(const Judge& result, const std::stop_token& stop) const {
  const Judgement& judgement = original_->judgementOnOriginal();
  if (judgement.verdict != Verdict::Mismatch || judgement.rate.flaky() ||
      judgement.suspect == Wrong::Good || judgement.isOfCompiling)
    return true;
  return llvm::none_of(std::array{unoptimised, onHost}, [&](auto change) {
    return isFixedBy(change, result, stop) == false && isFixedBy(change, *original_, stop) == true;
  });
}

std::unique_ptr<Judge> Audit::pass(const Case& result, const std::stop_token& stop) const {
  auto judge = std::make_unique<Judge>(result, options_);
  const bool passes = showsSameBug(original_->judgementOnOriginal(), judge->judge(stop)) &&
                      original_->judgementOnOriginal().isOfCompiling ==
                          judge->judgementOnOriginal().isOfCompiling &&
                      keepsWorkarounds(*judge, stop);
  return passes ? std::move(judge) : nullptr;
}

}  // namespace gpu_reduce
