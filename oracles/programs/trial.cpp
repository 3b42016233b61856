#include "oracles/programs/trial.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

namespace gpu_reduce {
namespace {

/// The runtimes of OpenACC and Fortran end a program with an exit status, not a signal. This is the
/// start of what they say, before any number or name. Empty if they say nothing.
std::string runtimeErrorOf(const Outcome& outcome) {
  static const RE2 fatal(
      R"((?m)^((?:libgomp|Fortran runtime error|FATAL ERROR|Accelerator Fatal Error): [A-Za-z_:! ]*))",
      RE2::Latin1);
  std::string words;
  return outcome.status != 0 && RE2::PartialMatch(outcome.errors, fatal, &words) ? words : "";
}

}  // namespace

ProgramTrial::ProgramTrial(Outcome goodOutcome, Outcome badOutcome, const CheckedRun& reference,
                           const OutputComparison& comparison)
    : good(std::move(goodOutcome)),
      bad(std::move(badOutcome)),
      differs(!comparison.same(good, bad)) {
  if (!reference.known())
    return;
  const bool goodIsRight = comparison.same(reference.outcome, good);
  if (comparison.same(reference.outcome, bad))
    wrong = goodIsRight ? Wrong::None : Wrong::Good;
  else
    wrong = goodIsRight ? Wrong::Bad : Wrong::Both;
}

void ProgramTrial::describe(Judgement& judgement) const {
  judgement.wrong = wrong;
  judgement.goodOutput = good.output + good.errors;
  judgement.badOutput = bad.output + bad.errors;
  judgement.difference.endings = good.ending != bad.ending || good.status != bad.status;
  judgement.difference.output = differs && judgement.goodOutput != judgement.badOutput;
  if (judgement.verdict == Verdict::Undefined)
    return;
  judgement.verdict = differs ? Verdict::Mismatch : Verdict::Agree;
  if (!differs)
    judgement.message = "the sides agree";
  else if (!bad.finished())
    judgement.message = "the bad side " + describeEnding(bad);
  else if (good.status != bad.status)
    judgement.message = fmt::format("the good side exits with {}, and the bad side with {}",
                                    good.status, bad.status);
  else
    judgement.message = "the sides print different text";
}

ProgramSymptom::ProgramSymptom(const ProgramTrial& original)
    : exists_(original.differs),
      wrong_(original.wrong),
      goodEnding_(original.good.ending),
      badEnding_(original.bad.ending),
      badCause_(original.bad.cause),
      runtimeError_(runtimeErrorOf(original.bad)),
      goodStatus_(original.good.status),
      badStatus_(original.bad.status) {
  std::ranges::set_difference(shapesOf(original.bad), shapesOf(original.good),
                              std::inserter(complaints_, complaints_.end()));
}

bool ProgramSymptom::passesSelfCheck(const Outcome& good) const {
  const auto isComplaint = [&](const std::string& shape) { return complaints_.contains(shape); };
  return good.ending == goodEnding_ && good.status == goodStatus_ &&
         (complaints_.empty() || std::ranges::none_of(shapesOf(good), isComplaint));
}

bool ProgramSymptom::endsAlike(const Outcome& bad) const {
  return bad.ending == badEnding_ && bad.cause == badCause_ &&
         runtimeErrorOf(bad) == runtimeError_ &&
         (badStatus_ != goodStatus_ || bad.status == badStatus_);
}

bool ProgramSymptom::showsIn(const ProgramTrial& trial) const {
  // Where neither side agreed with the reference, as with rounding, one may come to.
  const bool keepsBlame = trial.wrong == wrong_ || wrong_ == Wrong::Unknown ||
                          (wrong_ == Wrong::Both && trial.wrong == Wrong::Bad);
  return trial.differs && keepsBlame && passesSelfCheck(trial.good) && endsAlike(trial.bad);
}

}  // namespace gpu_reduce
