#include "oracles/judge/audit.h"

#include <llvm/ADT/STLExtras.h>

#include "oracles/toolchain/variation.h"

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

}  // namespace

/// The result is asked first, since it is quick to build.
bool Audit::keepsWorkarounds(const Judge& result, const std::stop_token& stop) const {
  const auto fixes = [&](auto change, const Judge& judge) {
    return judge.experimentOnOriginal(stop).isFixedBy(change, judge.trialOfOriginal().good);
  };
  return !original_->judgementOnOriginal().mayHaveWorkaround() ||
         llvm::none_of(std::array{unoptimised, onHost}, [&](auto change) {
           return fixes(change, result) == false && fixes(change, *original_) == true;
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
