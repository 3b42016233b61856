#include "report/diagnose/bench.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/execution/build_harness.h"
#include "oracles/toolchain/nvcc.h"
#include "support/error.h"

namespace gpu_reduce::report {
namespace {

using Ending = Outcome::Ending;

/// The compiler's own first error, without its name and place.
Result refusal(const Outcome& outcome) {
  static const RE2 complaint(R"((?i)(?:error|fatal)\s*: +(.{1,60})(?:\s|$))");
  std::string words;
  RE2::PartialMatch(outcome.details, complaint, &words);
  return {Result::Kind::Unknown, words.empty() ? outcome.cause : words};
}

}  // namespace

Bench::Bench(const Judge& judge, Wrong wrong, const std::stop_token& stop)
    : experiment_(judge.experimentOnOriginal(stop)),
      judgement_(judge.judgementOnOriginal()),
      swapped_(wrong == Wrong::Good),
      suspect_(suspectAsGiven()),
      control_(controlAsGiven()),
      expected_(swapped_ ? judge.trialOfOriginal().bad : judge.trialOfOriginal().good),
      actual_(swapped_ ? judge.trialOfOriginal().good : judge.trialOfOriginal().bad),
      authority_(control_.expected ? Authority::Stated : Authority::Control),
      failure_(!subject().setup->emits.empty()     ? Failure::Pattern
               : !subject().setup->message.empty() ? Failure::Message
               : actual_.ending == Ending::Crashed ? Failure::Crash
                                                   : Failure::Results) {
  if (suspect_.expected && !subject().has(Lang::Cuda) && subject().launch)
    throw Error("{}", judgement_.obstacle);
  if (suspect_.expected)
    throw Error("{}: the expected values are the wrong ones, so there is no compiler to report",
                suspect_.origin);
  if (!subject().launch || failure_ == Failure::Message)
    return;
  suspect_ = withAllStages(suspect_, stop);
  control_ = withAllStages(control_, stop);
  // Unlike a build for the host, the interpreter knows how far a right result may be from its own.
  if (const std::optional<Outcome>& reference = experiment_.examination().expected;
      reference && failure_ == Failure::Results) {
    expected_ = *reference;
    authority_ = Authority::Interpreter;
  }
}

bool Bench::isProven() const {
  return failure_ == Failure::Crash || failure_ == Failure::Message ||
         (judgement_.verdict == Verdict::Mismatch && judgement_.validity != Validity::Unchecked &&
          (subject().launch || judgement_.suspect != Wrong::Both));
}

bool Bench::isExact() const {
  const auto isPadded = [](const ptx::Padding& padding) { return !padding.always.empty(); };
  return authority_ == Authority::Interpreter && expected_.repeatable &&
         subject().setup->tolerance == Tolerance() &&
         llvm::none_of(experiment_.examination().kernel->options().padding, isPadded);
}

Result Bench::resultOf(const Outcome& outcome) const {
  if (outcome.ending == Ending::Crashed && failure_ == Failure::Crash)
    return {Result::Kind::Wrong};
  if (outcome.ending == Ending::Rejected || outcome.ending == Ending::Crashed)
    return refusal(outcome);
  return {differenceOf(outcome) ? Result::Kind::Wrong : Result::Kind::Right};
}

Result Bench::test(const Side& side) const try {
  if (failure_ == Failure::Crash) {
    const std::optional<Outcome> failure = build(side).failure;
    return failure ? resultOf(*failure) : Result{Result::Kind::Right};
  }
  Result result{Result::Kind::Right};
  for (unsigned runs = 0; runs < judgement_.rate.runsNeeded() && result.right(); ++runs)
    result = resultOf(experiment_.run(side, /*fresh=*/true));
  return result;
} catch (const Error& error) {
  return {Result::Kind::Unknown, error.what()};
}

std::pair<Result, Seconds> Bench::testSources(std::vector<Source> sources,
                                              ShortCuts shortCuts) const try {
  const Experiment varied = experiment_.with(std::move(sources), shortCuts);
  if (failure_ == Failure::Message &&
      !isAccepted(Compiler().build(varied.subject(), suspectAsGiven(), {}, stop())) &&
      !*varied.run(suspectAsGiven(), /*fresh=*/false).emits)
    return {{Result::Kind::Unknown, "it does not compile"}, {}};
  Outcome outcome;
  Result result{Result::Kind::Right};
  for (unsigned runs = 0; runs < judgement_.rate.runsNeeded() && result.right(); ++runs)
    result = resultOf(outcome = varied.run(suspectAsGiven(), /*fresh=*/true));
  return {result, outcome.time};
} catch (const Error& error) {
  return {{Result::Kind::Unknown, error.what()}, {}};
}

Result Bench::interpret(const Side& side) try {
  if (failure_ != Failure::Results)
    return test(side);
  const Build built = build(side);
  if (built.failure)
    return refusal(*built.failure);
  if (authority_ != Authority::Interpreter)
    return {Result::Kind::Unknown, "the interpreter cannot run the source"};
  if (built.format != Format::Ptx && built.format != Format::Ir && built.format != Format::Other)
    return {Result::Kind::Unknown, "the interpreter cannot read it"};

  Case staged = subject();
  Source& source = staged.sources[0];
  source.text = built.image;
  if (built.format != Format::Other)
    staged.sources = {
        {fs::path(source.path).replace_extension(extensionOf(built.format)), built.image}};
  const Subject text = subjectOf(staged, builder_, stop());
  if (!text.module)
    return {Result::Kind::Unknown, text.obstacle};
  ptx::Options options = text.optionsFor(experiment_.limits().steps, stop());
  options.author = ptx::Author::Side;
  return resultOf(outcomeOf(text.run(options)));
} catch (const Error& error) {
  return {Result::Kind::Unknown, error.what()};
}

}  // namespace gpu_reduce::report
