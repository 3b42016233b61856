#include "oracles/validity/host/program_reference.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/SaveAndRestore.h>

#include <future>

#include "oracles/execution/host/conditions/protocol.h"
#include "oracles/execution/interpreted.h"
#include "oracles/validity/host/aliased_dummies.h"
#include "oracles/validity/ptx/reference.h"

namespace gpu_reduce {
namespace {

using namespace std::chrono_literals;
using Reach = CheckedRun::Reach;

/// One thread keeps a race from looking like noise. The simulated device looks for those.
const Environment kOnHost = {{"ACC_DEVICE_TYPE", "host"},
                             {"OMP_TARGET_OFFLOAD", "disabled"},
                             {"OMP_NUM_THREADS", "1"},
                             {conditions::kAsDevice, "1"}};

Execution onHost(const Case& program, const HostBuild& build, Conditions conditions,
                 Seconds timeLimit) {
  Environment variables = kOnHost;
  variables.merge(program.setup->variablesOf(program.setup->good));
  Execution execution = executionOf(program, build.image, variables, conditions, timeLimit);
  execution.takesRemarks = true;
  return execution;
}

/// For the reasons that are no finding: it cannot map its memory, or runs out of stack.
bool sanitizerFailed(const Outcome& outcome) {
  const llvm::StringRef errors = outcome.errors;
  return errors.contains("Sanitizer") || errors.contains("ASan") || errors.contains("libasan");
}

}  // namespace

CheckedRun ProgramReference::calibrate(const Case& original, OutputComparison& comparison,
                                       const std::stop_token& stop) {
  isCuda_ = original.has(Lang::Cuda);
  // With a library, the host's build and the device's each take many seconds. An error shows later.
  const std::future<void> kernels = std::async(std::launch::async, [&] {
    for (const Case& unit : cudaUnitsOf(original))
      builder_.build(unit, /*withSites=*/false, stop);
  });
  host_.calibrate(original, stop);
  kernels.wait();
  CheckedRun first = runOriginal(original, comparison, stop);
  // Many programs leave the edge of an intent(out) array as it was, and get away with it.
  if (!first.known() && host_.stopFillingOutputs(original)) {
    first = runOriginal(original, comparison, stop);
    if (first.known())
      doubts_.push_back(
          {.rule = "intent-out",
           .message = fmt::format(
               "{}: doubt (intent-out): the results depend on what an intent(out) "
               "dummy held before the call, which a compiler may discard; make it intent(inout)",
               original.sources[0].path)});
  }
  isCalibrated_ = true;
  if (first.reach == Reach::Ran) {
    timeLimit_ = 1s + 10 * first.outcome.time;
    stepLimit_ = (1 << 20) + 4 * first.steps;
  }
  return first;
}

CheckedRun ProgramReference::runOriginal(const Case& original, OutputComparison& comparison,
                                         const std::stop_token& stop) {
  CheckedRun first = run(original, {}, stop);
  if (!first.finding && sanitizerFailed(first.outcome)) {
    host_.dropSanitizers();
    first = run(original, {}, stop);
  }
  if (first.known()) {
    learnNoise(original, first, comparison, stop);
    const CheckedRun unvaried = first;
    varyFill(original, first, comparison, stop);
    if (!first.known() && host_.sanitizeSecondFill())
      varyFill(original, first = unvaried, comparison, stop);
  }
  return first;
}

void ProgramReference::learnNoise(const Case& original, const CheckedRun& first,
                                  OutputComparison& comparison, const std::stop_token& stop) {
  // A program may wait for a time that the warp puts far off.
  const llvm::SaveAndRestore patience(timeLimit_, Seconds(5s + 10 * first.outcome.time));
  const CheckedRun warped = run(original, {.warpsClock = true}, stop);
  warpsClock_ = warped.known() && comparison.learnIfAll(first.outcome, warped.outcome);
  if (!warpsClock_)
    comparison.learnNoise(first.outcome, run(original, {}, stop).outcome);
  if (llvm::any_of(first.outcome.files, [](const auto& entry) { return !entry.second.isText(); }))
    comparison.learnPadding(first.outcome, run(original, {Fill::Zero}, stop).outcome);
}

void ProgramReference::examineKernels(const Case& candidate, const std::stop_token& stop) {
  for (const Case& unit : cudaUnitsOf(candidate)) {
    const auto build = builder_.build(unit, /*withSites=*/false, stop);
    // What Clang refuses in the original matters only if it runs.
    if (!build->error().empty() && isCalibrated_ && !hasErrors_)
      throw Error("{}", build->error());
    if (!isCalibrated_)
      hasErrors_ |= !build->error().empty();
    for (const cxx::Doubt& doubt : build->doubts()) {
      if (std::ranges::count(doubts_, doubt.rule, &cxx::Doubt::rule) > 0)
        continue;
      if (isCalibrated_)
        throw Error("{}", doubt.message);
      doubts_.push_back(doubt);
    }
  }
}

void ProgramReference::interpretKernels(const Case& candidate, const Execution& execution,
                                        CheckedRun& result, const std::stop_token& stop) {
  LostHeap heap;
  const auto interpret = [&](const Case& launch) {
    const Reference reference(subjectOf(launch, builder_, stop),
                              stepLimit_ - std::min(stepLimit_, result.steps), stop);
    const ptx::Execution& run = reference.execution();
    result.steps += run.steps;
    heap.note(reference.subject().module.get(), run.diagnosis.rule);
    if (reference.undefined())
      result.finding = {run.diagnosis.rule, run.diagnosis.message, run.diagnosis.line};
    if (!reference.known() || !reference.outcome().finished())
      throw Error("{}", run.diagnosis.message);
    if (!run.unspecified.empty() || run.printsUnspecified)
      throw Error("a kernel's results depend on a clock, an address or the order of atomics");
    for (const Note& note : reference.subject().notesOn(run))
      if (!note.rule.empty() && std::ranges::count(result.notes, note.rule, &Note::rule) == 0)
        result.notes.push_back(note);
    if (execution.conditions.rounding == Rounding::Nearest || !run.firstOpen)
      return reference.outcome();
    ptx::Options extreme = reference.options();
    extreme.variant = execution.conditions.rounding == Rounding::Down ? 1 : 2;
    return outcomeOf(reference.subject().run(extreme));
  };
  StandInRun served = runWithStandIn(candidate, execution, builder_, interpret, stop);
  result.outcome = std::move(served.outcome);
  result.obstacle = std::move(served.obstacle);
  if (served.overlapsStreams)
    result.notes.push_back({Note::Kind::Risk,
                            "doubt (streams): the program has work in several streams at once, and "
                            "nothing checks that they wait for each other",
                            "streams"});
}

CheckedRun ProgramReference::run(const Case& candidate, Conditions conditions,
                                 const std::stop_token& stop) {
  try {
    examineKernels(candidate, stop);
  } catch (const Error& error) {
    return {.obstacle = error.what()};
  }
  const HostBuild build = host_.build(candidate, conditions.fill, stop);
  if (build.stage != HostBuild::Stage::Linked)
    return {build.stage == HostBuild::Stage::None ? Reach::Nowhere : Reach::Compiled,
            build.problem};

  CheckedRun result;
  const Execution execution = onHost(candidate, build, conditions, timeLimit_);
  if (isCuda_)
    interpretKernels(candidate, execution, result, stop);
  else
    result.outcome = execute(execution, stop);
  if (!result.finding)
    result.finding = findingIn(result.outcome.errors, candidate);
  if (result.obstacle.empty() && (!result.outcome.finished() || sanitizerFailed(result.outcome)))
    result.obstacle = "its checked build " +
                      (result.outcome.finished() ? "fails" : describeEnding(result.outcome));
  // Fortran's unset reals hold a NaN that signals.
  if (llvm::StringRef(result.outcome.remarks).contains(conditions::kInvalid))
    result.notes.push_back({Note::Kind::Idiom, "", "invalid-operation"});
  result.reach = result.finding || result.obstacle.empty() ? Reach::Ran : Reach::Compiled;
  return result;
}

void ProgramReference::varyFill(const Case& candidate, CheckedRun& first,
                                const OutputComparison& comparison, const std::stop_token& stop) {
  if (!first.known())
    return;
  const auto repeats = [&](const CheckedRun& other) {
    return other.known() && comparison.same(first.outcome, other.outcome);
  };
  const CheckedRun second = run(candidate, {Fill::Zero, warpsClock_}, stop);
  if (second.finding) {
    first.finding = second.finding;
  } else if (repeats(second)) {
    return;
  } else if (second.known() && repeats(run(candidate, {Fill::Pattern, warpsClock_}, stop))) {
    first.finding = {"uninitialised",
                     fmt::format("{}: uninitialised: what the program prints or returns depends on "
                                 "what its memory held before it was written",
                                 candidate.sources[0].path)};
  } else {
    first.reach = Reach::Compiled;
    first.obstacle = "its checked build does not do the same each time";
  }
}

CheckedRun ProgramReference::track(const Case& program, const std::stop_token& stop) {
  const AliasedDummies dummies(program, fortran::Parser(program.setup->base));
  const bool hasValgrind = !findProgram("valgrind").empty();
  const bool isMarked = dummies.marked().sources != program.sources;
  if (!hasValgrind && !isMarked)
    return {};
  HostBuild build = host_.buildPlainly(dummies.marked(), stop);
  CheckedRun result;
  if (build.stage != HostBuild::Stage::Linked && isMarked) {
    result.notes.push_back({Note::Kind::Doubt,
                            fmt::format("{}: doubt (unchecked): aliased dummies were not looked "
                                        "for, since that build fails: {}",
                                        program.sources[0].path, build.problem),
                            "unchecked"});
    build = host_.buildPlainly(program, stop);
  }
  if (build.stage != HostBuild::Stage::Linked)
    return result;
  Execution execution = onHost(program, build, {}, 10s + timeLimit_);
  execution.isTracked = hasValgrind;
  result.reach = Reach::Ran;
  result.outcome = execute(execution, stop);
  result.finding = unsetUseIn(result.outcome.remarks, program);
  if (const std::optional<Note> doubt = dummies.doubtIn(result.outcome.remarks))
    result.notes.push_back(*doubt);
  return result;
}

std::optional<Outcome> ProgramReference::secondOpinion(const Case& program,
                                                       const std::stop_token& stop) {
  const HostBuild build = host_.buildWithOtherCompiler(program, stop);
  if (build.stage != HostBuild::Stage::Linked)
    return std::nullopt;
  return execute(onHost(program, build, {}, timeLimit_), stop);
}

StandInRun ProgramReference::runWith(const Case& candidate, const Launcher& launcher,
                                     const std::stop_token& stop) {
  const HostBuild build = host_.build(candidate, Fill::Pattern, stop);
  if (build.stage != HostBuild::Stage::Linked)
    return {.obstacle = build.problem};
  // The launcher's compiler runs while the program waits.
  Execution execution = onHost(candidate, build, {}, 300s + timeLimit_);
  execution.site.isWatched = !execution.invocation.files.empty();
  return runWithStandIn(candidate, execution, builder_, launcher, stop);
}

}  // namespace gpu_reduce
