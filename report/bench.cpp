#include "report/bench.h"

#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <future>

#include "oracles/compilers/nvcc.h"
#include "oracles/kernels/standard.h"
#include "report/tools.h"
#include "support/error.h"

namespace gpu_reduce::report {
namespace {

using namespace std::chrono_literals;
using Ending = Outcome::Ending;
using enum Result::Kind;

/// The compiler's own first error, without its name and place.
Result refusal(const Outcome& outcome) {
  static const RE2 complaint(R"((?i)(?:error|fatal)\s*: +(.{1,60})(?:\s|$))");
  std::string words;
  RE2::PartialMatch(outcome.details, complaint, &words);
  return {Unknown, words.empty() ? outcome.cause : words};
}

}  // namespace

Bench::Bench(Case subject, const Judgement& judgement, const JudgeOptions& options,
             std::stop_token stop)
    : case_(std::move(subject)),
      stop_(std::move(stop)),
      swapped_(judgement.wrong == gpu_reduce::Wrong::Good),
      runs_(Rate{judgement.shown, judgement.runs}.runsNeeded()),
      suspect_(suspectAsGiven()),
      control_(controlAsGiven()),
      outputs_(case_.setup->tolerance, /*anyOrder=*/hasCuda(case_)) {
  if (suspect_.expected)
    throw Error("{}: the expected values are the wrong ones, so there is no compiler to report",
                suspect_.origin);
  if (case_.launch) {
    sides_.emplace(*case_.setup, options.gpus);
    suspect_ = withAllStages(suspect_, stop_);
    control_ = withAllStages(control_, stop_);
  } else {
    programs_.emplace(case_, checkedHost_, options.gpus);
    if (suspect_.run == Device::Interpreter || control_.run == Device::Interpreter)
      checkedHost_.calibrate(case_, outputs_, stop_);
  }

  std::future<Build> built = std::async(std::launch::async, [&] { return build(suspect_); });
  std::string kernel;
  if (case_.launch) {
    reference_.emplace(subjectOf(case_, builder_, stop_), kReferenceSteps, stop_);
    kernel = reference_->subject().launch.kernel;
  }
  const Build suspectBuild = built.get();
  if (case_.launch)
    case_.launch->kernel = kernel;
  if (!case_.setup->emits.empty())
    failure_ = Failure::Pattern;
  else if (suspectBuild.failure)
    failure_ = Failure::Crash;
  limits_.compile = 30s + 10 * suspectBuild.time;
  if (failure_ != Failure::Results)
    return;

  const bool known = reference_ && reference_->known();
  expected_ = known ? reference_->outcome() : run(control_);
  if (programs_)
    outputs_.learnNoise(expected_, run(control_));
  limits_.run = (programs_ ? 30s : 2s) + 50 * expected_.time;
  if (known)
    limits_.steps = (1 << 26) + 50 * reference_->execution().steps;
}

Build Bench::build(const Side& side) {
  return sides_ ? sides_->build(case_, side, {limits_}, stop_)
                : compiler_.build(case_, side, {limits_.compile}, stop_);
}

Outcome Bench::run(const Side& side) {
  return sides_ ? sides_->run(case_, side, {limits_, /*fresh=*/true}, stop_)
                : programs_->run(case_, side, limits_, /*fresh=*/true, stop_);
}

Difference Bench::differenceOf(const Outcome& outcome) {
  if (programs_) {
    if (outputs_.same(expected_, outcome))
      return {};
    return {.endings = expected_.ending != outcome.ending || expected_.status != outcome.status,
            .output = expected_.output != outcome.output || expected_.errors != outcome.errors};
  }
  const std::lock_guard lock(mutex_);
  return unexplained(expected_, outcome, case_, *reference_);
}

Outcome Bench::actual() {
  if (failure_ != Failure::Results)
    return build(suspect_).failure.value_or(Outcome());
  Outcome outcome = run(suspect_);
  for (unsigned runs = 1; runs < 2 * runs_ && !differenceOf(outcome); ++runs)
    outcome = run(suspect_);
  return outcome;
}

Result Bench::judge(const Outcome& outcome) {
  if (outcome.ending == Ending::Rejected || outcome.ending == Ending::Crashed)
    return refusal(outcome);
  return {differenceOf(outcome) ? Wrong : Right};
}

Result Bench::judge(const Build& build) const {
  if (build.failure)
    return failure_ == Failure::Crash && build.failure->ending == Ending::Crashed
               ? Result{Wrong}
               : refusal(*build.failure);
  if (failure_ == Failure::Crash)
    return {Right};
  if (!build.ptx)
    return {Unknown, "it makes no PTX"};
  const bool emits = RE2::PartialMatch({build.ptx->data(), build.ptx->size()}, case_.setup->emits);
  return {emits ? Wrong : Right};
}

Result Bench::test(const Side& side) try {
  if (failure_ != Failure::Results)
    return judge(build(side));
  Result result = judge(run(side));
  for (unsigned runs = 1; runs < runs_ && result.right(); ++runs)
    result = judge(run(side));
  return result;
} catch (const Error& error) {
  return {Unknown, error.what()};
}

Result Bench::interpret(const Side& side) try {
  const Build built = build(side);
  if (failure_ != Failure::Results || built.failure)
    return judge(built);
  if (!reference_ || !reference_->known())
    return {Unknown, "the interpreter cannot run the source"};
  if (built.format != Format::Ptx && built.format != Format::Ir && built.format != Format::Other)
    return {Unknown, "the interpreter cannot read it"};

  fs::path name = case_.sources[0].name;
  if (built.format != Format::Other)
    name.replace_extension(extensionOf(built.format));
  const Subject text =
      subjectOf({{{name, built.image}}, case_.launch, case_.setup}, builder_, stop_);
  if (!text.module)
    return {Unknown, text.obstacle};
  return judge(outcomeOf(text.run({.stepLimit = limits_.steps, .fileName = name, .stop = stop_})));
} catch (const Error& error) {
  return {Unknown, error.what()};
}

}  // namespace gpu_reduce::report
