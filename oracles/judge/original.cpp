// How the judge builds, examines and runs the original, and learns what to hold candidates to.
#include <llvm/ADT/STLExtras.h>

#include <future>

#include "oracles/judge/apparatus.h"
#include "oracles/judge/first_builds.h"
#include "oracles/judge/judge.h"
#include "oracles/judge/measurement.h"
#include "oracles/toolchain/crash.h"
#include "oracles/toolchain/long_wait.h"
#include "oracles/validity/ptx/subject.h"
#include "support/cancellation.h"
#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using namespace std::chrono_literals;
using Ending = Outcome::Ending;

[[noreturn]] void refuse(const Side& side, const Outcome& outcome) {
  throw Error("{}: the {} side {}\nCorrect the source, or that side's command.", side.origin,
              side.name, describeEnding(outcome));
}

}  // namespace

FirstBuilds Judge::buildAndExamine(const std::stop_token& stop) {
  const Case original = examination_.subject;
  std::stop_source needless;
  const std::stop_callback onStop(stop, [&] { needless.request_stop(); });
  std::future<FirstBuilds> soon = std::async(std::launch::async, [&] {
    FirstBuilds builds = buildBothSides(original, *apparatus_->harness, stop);
    if (builds.crashes() && original.setup->emits.empty())
      needless.request_stop();
    return builds;
  });
  std::exception_ptr trouble;
  try {
    for (const auto& guard : apparatus_->guards)
      guard->calibrate(examination_, needless.get_token());
  } catch (...) {
    trouble = std::current_exception();
  }
  FirstBuilds builds = soon.get();
  throwIfStopped(stop);
  if (builds.crashes() && original.setup->emits.empty()) {
    apparatus_->runNothing(original);
    examination_ = {original};
    builds.good = apparatus_->harness->build(original, original.setup->good, {}, stop);
  } else if (trouble) {
    std::rethrow_exception(trouble);
  }
  return builds;
}

Judgement Judge::judge(const std::stop_token& stop) {
  const FirstBuilds builds = buildAndExamine(stop);
  requireBuilds(builds);

  // Candidates are not tried for what only experiments with the sides bring out.
  holdTo(examination_);
  if (builds.hangs())
    holdToHang(builds);
  else if (!examination_.finding || options_.allowUndefined)
    compareSides(stop);
  latestExpected_ = examination_.expected;
  return latest_ = judgement_ = judgementOn(examination_, trial_, judgement_.rate);
}

void Judge::requireBuilds(const FirstBuilds& builds) {
  const auto& [good, bad, limit] = builds;
  const Case& original = examination_.subject;
  const Setup& setup = *original.setup;
  if (good.failure)
    refuse(setup.good, *good.failure);
  if (bad.failure && !builds.crashes())
    throw Error(
        "{}: the bad side {}\nCorrect the source, or that side's command. If this message is the "
        "bug, add --message {}",
        setup.bad.origin, describeEnding(*bad.failure),
        joinCommandLine({patternOfComplaint(bad.failure->details)}));
  if (apparatus_->runsNothing && !builds.crashes() && setup.message.empty()) {
    if (setup.lacksGoodSide())
      throw Error(
          "{}: the bad side compiles, and there is no good side to compare its results with; add "
          "[good] with compile = \"COMMAND\", or --good COMMAND. To take PTX as it is, give "
          "--good-run gpu or --good-run interpreter",
          setup.bad.origin);
    throw Error("{} needs a launch; add a [launch] table, or --block and --arg",
                original.sources[0].path);
  }
  standard_.attempt.limits.compile = 10s + 10 * (good.time + bad.time);
  limits_.compile = 30s + 10 * (good.time + bad.time);
}

void Judge::holdToHang(const FirstBuilds& builds) {
  constexpr double kLeastSlowdown = 4;
  const Setup& setup = *examination_.subject.setup;
  trial_ = {{}, *builds.bad.failure, {.endings = true}};
  judgement_.rate = {1, 1};
  standard_.symptom = Symptom(trial_);
  limits_.compile = builds.limit;
  const bool isGiven = setup.compileTimeLimit > 0;
  standard_.attempt.limits.compile = setup.good.compile.empty() && !isGiven ? 10s : builds.limit;
  if (!setup.good.compile.empty())
    standard_.slowdown = isGiven ? builds.limit / builds.good.time : kLeastSlowdown;
}

Outcome Judge::runOnce(const Side& side, const std::stop_token& stop) {
  const LongWait notice(fmt::format("the {} side's run", side.name), limits_.run);
  Outcome outcome = experimentOnOriginal(stop).run(side, /*fresh=*/false);
  if (outcome.ending == Ending::Rejected && side.run == Device::Interpreter &&
      !examination_.subject.launch)
    throw Error("{}: the {} side {}\nThat is a limit of gpu-reduce; run the side on a GPU.",
                side.origin, side.name, describeEnding(outcome));
  if (outcome.ending == Ending::Rejected)
    refuse(side, outcome);
  return outcome;
}

void Judge::compareSides(const std::stop_token& stop) {
  const Setup& setup = *examination_.subject.setup;
  const bool isKernel = examination_.subject.launch.has_value();
  const Harness::Patience patience = apparatus_->harness->patience();
  const bool crashes = setup.emits.empty() && experimentOnOriginal(stop).build(setup.bad).failure;

  limits_.run = isKernel ? Limits().run : kOriginalsLimit;
  const Outcome good =
      crashes ? experimentOnOriginal(stop).goodBesideCrash() : runOnce(setup.good, stop);
  // The interpreter's time says nothing of a GPU's.
  const bool isTimed = good.finished() && !(isKernel && good.device != Device::Gpu);
  limits_.run = isTimed ? patience.original + 50 * good.time : Limits().run;
  if (examination_.expected && examination_.steps > 0)
    limits_.steps = (1 << 26) + 50 * examination_.steps;
  Sides sides{*apparatus_->harness, comparison_, {limits_}, good};
  for (const auto& guard : apparatus_->guards)
    guard->calibrateOnGoodSide(examination_, sides, stop);
  holdTo(examination_);
  if (!examination_.obstacle.empty())
    return;
  // With a reference, a kernel's good side may well be the one that is wrong.
  if (!good.finished() && !examination_.finding && !(isKernel && examination_.expected))
    throw Error(
        "{}: the good side {}\nThere is nothing to compare with; correct the source, or what it is "
        "given.",
        setup.good.origin, describeEnding(good));

  if (!isKernel && !apparatus_->runsNothing && !examination_.expected && !setup.good.expected)
    learnTimers(good, stop);
  const Outcome bad = runOnce(setup.bad, stop);
  const Measurement measured = measure(experimentOnOriginal(stop), comparison_, good, bad);
  if (measured.goodIsUnstable && !examination_.finding)
    throw Error("{}: the good side is unstable: its results change from run to run. {}",
                setup.good.origin,
                examination_.validity == Validity::Interpreted
                    ? "The source does not explain that, so choose another good side."
                    : "Look for a race or uninitialised memory in the source.");
  requireComparable(measured.trial);
  if (!measured.trial.difference && bad.device == Device::Interpreter &&
      setup.bad.run == Device::Gpu)
    throw Error(
        "{}: the bad side needs a GPU, and there is none. On the interpreter, its PTX agrees with "
        "the good side; use a machine that has one",
        setup.bad.origin);
  trial_ = measured.trial;
  judgement_.rate = measured.rate;
  standard_.symptom = Symptom(trial_);
  standard_.wrong = trial_.wrong;
  standard_.onGpu = trial_.bad.device == Device::Gpu;
  standard_.runs = measured.rate.runsNeeded();
  standard_.attempt.limits.steps = limits_.steps;
  // A hang must outlast many runs of the good side. Anything else may be cut short sooner.
  standard_.attempt.limits.run =
      trial_.bad.ending == Ending::Hung
          ? std::max<Seconds>(1s, patience.candidate) + 50 * good.time
          : patience.candidate + 10 * std::max(good.time, trial_.bad.time);
  sides.good = trial_.good;
  sides.bad = trial_.bad;
  sides.runs = standard_.runs;
  if (trial_.bad.ending == Ending::Hung)
    sides.attempt = standard_.attempt;
  const size_t earlyNotes = examination_.notes.size();
  for (const auto& guard : apparatus_->guards)
    if (standard_.symptom)
      guard->calibrateOnMismatch(examination_, sides, stop);
  llvm::copy_if(llvm::drop_begin(examination_.notes, earlyNotes), std::back_inserter(lateDoubts_),
                [](const Note& note) { return !note.rule.empty(); });
}

/// The reference has done that, if there is one.
void Judge::learnTimers(const Outcome& good, const std::stop_token& stop) {
  const Case& original = examination_.subject;
  const Attempt warped{
      .limits = {limits_.compile, 5s + 10 * good.time}, .fresh = true, .warpsClock = true};
  comparison_.ofPrints().learnIfAll(
      good, apparatus_->harness->run(original, original.setup->good, warped, stop));
}

void Judge::requireComparable(const Trial& trial) const {
  if (examination_.subject.setup->tolerance == Tolerance())
    return;
  for (const std::string& name : trial.difference.files)
    if (trial.good.files.contains(name) && trial.bad.files.contains(name) &&
        !trial.good.files.at(name).isText())
      throw Error(
          "the sides differ in {0}, which is binary, so the tolerance cannot apply to it; leave it "
          "out "
          "with ignore_files = [\"{0}\"] in [symptom], or remove the tolerance",
          name);
}

Outcome Judge::run(const Side& side, const std::stop_token& stop) {
  Case& original = examination_.subject;
  if (original.launch)
    original.launch->kernel = subjectOf(original, apparatus_->builder, stop).launch.kernel;
  else if (side.run == Device::Interpreter && apparatus_->standIn)
    apparatus_->programReference.calibrate(original, comparison_.ofPrints(), stop);
  const Limits limits{.run = original.launch ? Limits().run : kOriginalsLimit};
  return apparatus_->harness->run(original, side, {limits}, stop);
}

}  // namespace gpu_reduce
