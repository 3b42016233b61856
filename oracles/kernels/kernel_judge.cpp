#include "oracles/kernels/kernel_judge.h"

#include <future>
#include <mutex>

#include "oracles/kernels/guards.h"
#include "oracles/kernels/tracing.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using namespace std::chrono_literals;

/// A candidate that takes many more steps than its parent is not worth the wait.
uint64_t stepsAllowedAfter(const Reference& reference) {
  return (1 << 20) + 4 * reference.execution().steps;
}

void fillIn(Judgement& judgement, const Trial& trial) {
  if (judgement.verdict != Verdict::Undefined) {
    judgement.verdict = trial.symptom ? Verdict::Mismatch : Verdict::Agree;
    judgement.message = trial.describe();
  }
  judgement.wrong = trial.wrong;
  judgement.difference = trial.difference;
  judgement.goodOutput = trial.good.output;
  judgement.badOutput = trial.bad.output;
}

Judgement judgementOn(const Reference& reference) {
  const ptx::Diagnosis& diagnosis = reference.execution().diagnosis;
  if (reference.undefined())
    return {.verdict = Verdict::Undefined,
            .validity = Validity::Interpreted,
            .message = diagnosis.message,
            .rule = diagnosis.rule,
            .line = diagnosis.line};
  Judgement judgement;
  if (!reference.known())
    judgement.notes.push_back("not interpreted: " + diagnosis.message);
  for (const cxx::Doubt& doubt : reference.subject().doubts())
    judgement.notes.push_back(doubt.message);
  judgement.validity = judgement.notes.empty() ? Validity::Interpreted : Validity::Unchecked;
  return judgement;
}

void addNotes(Judgement& judgement, const Trial& trial, const Setup& setup,
              const Reference& reference) {
  for (const auto& [side, outcome] :
       {std::pair(&setup.good, &trial.good), {&setup.bad, &trial.bad}}) {
    if (outcome->device == Device::Interpreter && !side->run &&
        trial.bad.ending != Outcome::Ending::Crashed)
      judgement.notes.push_back(
          fmt::format("there is no GPU, so the {} side ran on the interpreter", side->name));
    const bool isRight = trial.wrong == (side == &setup.good ? Wrong::Bad : Wrong::Good);
    if (side->expected && !isRight)
      judgement.obstacle = fmt::format(
          "{}: expected values cannot follow edits, and the interpreter does not confirm them; "
          "give the {} side a compiler",
          side->origin, side->name);
  }
  if (const uint64_t excused = trial.difference.excused)
    judgement.notes.push_back(
        reference.known()
            ? fmt::format("{} elements differ only as the ISA allows: {}", excused,
                          reference.openCause())
            : fmt::format("{} floats differ by what could be rounding; set ulps to judge them",
                          excused));
}

class KernelJudge : public Judge {
 public:
  KernelJudge(const Case& original, const JudgeOptions& options)
      : original_(original),
        options_(options),
        sides_(*original.setup, options.gpus),
        guards_(sides_) {}

  Judgement judge(const std::stop_token& stop) override;
  Outcome run(const Side& side, const std::stop_token& stop) override;
  bool test(const Case& candidate, const std::stop_token& stop) override;
  bool confirm(const Case& candidate, const std::stop_token& stop) override;
  bool confirmExactly(const Case& candidate, const std::stop_token& stop) override;
  Trace trace(const Case& current, const std::stop_token& stop) override;
  Case standingAlone(const Case& confirmed) const override;

  Judgement latest() const override {
    const std::lock_guard lock(mutex_);
    return latest_;
  }

 private:
  Standard standard() const {
    const std::lock_guard lock(mutex_);
    return standard_;
  }
  void compareSides(Experiment& experiment, const Reference& reference, Judgement& judgement,
                    const std::stop_token& stop);
  std::optional<Reference> admit(const Case& candidate, const Standard& standard,
                                 const std::stop_token& stop) const;

  const Case original_;
  const JudgeOptions options_;
  Sides sides_;
  Guards guards_;
  mutable CheckedBuilder builder_;

  mutable std::mutex mutex_;  ///< For what follows.
  Standard standard_;
  Judgement latest_;
};

Judgement KernelJudge::judge(const std::stop_token& stop) {
  Subject subject = subjectOf(original_, builder_, stop);
  const auto buildSoon = [&](const Side& side) {
    return std::async(std::launch::async,
                      [&] { return sides_.build(original_, side, {}, stop).time; });
  };
  std::future<Seconds> good = buildSoon(original_.setup->good),
                       bad = buildSoon(original_.setup->bad);
  const Reference reference(std::move(subject), kReferenceSteps, stop);
  standard_.limits.compile = 10s + 10 * good.get();
  if (const Seconds time = bad.get(); time < Limits().compile)
    standard_.limits.compile += 10 * time;

  Judgement judgement = judgementOn(reference);
  Experiment experiment(sides_, original_, reference, {}, /*edited=*/false, stop);
  experiment.requireBuilds();
  if (!reference.undefined() || options_.allowUndefined)
    compareSides(experiment, reference, judgement, stop);

  standard_.rule = reference.undefined() ? judgement.rule : "";
  standard_.interpreted = reference.known();
  standard_.source = SourceGuard(reference.subject().build.get());
  standard_.blankRegisters =
      reference.undefined() ? SIZE_MAX : countBlankRegisters(reference.subject());
  if (reference.known() || reference.undefined())
    standard_.referenceSteps = stepsAllowedAfter(reference);
  sides_.takeShortCuts(true);
  return latest_ = judgement;
}

void KernelJudge::compareSides(Experiment& experiment, const Reference& reference,
                               Judgement& judgement, const std::stop_token& stop) {
  const Side& goodSide = original_.setup->good;
  const Outcome good = experiment.warmUp();
  const Limits limits = experiment.limits();
  if (!reference.known() && !reference.undefined()) {
    guards_.calibrate(experiment.candidate(), reference, good, limits, judgement, stop);
    if (judgement.verdict == Verdict::Undefined) {
      judgement.obstacle =
          "only the interpreter can keep a rule firing, and it cannot run this kernel";
      return;
    }
    if (!good.finished())
      throw Error(
          "{}: the good side {}\nThere is nothing to compare with; correct the kernel or "
          "its launch.",
          goodSide.origin, describeEnding(good));
  }

  const auto [trial, rate, goodIsUnstable] = experiment.measure();
  if (goodIsUnstable && !reference.undefined())
    throw Error("{}: the good side is unstable: its results change from run to run. {}",
                goodSide.origin,
                reference.known() ? "The source does not explain that, so choose another good side."
                                  : "Look for a race or uninitialised memory in the kernel.");
  fillIn(judgement, trial);
  addNotes(judgement, trial, *original_.setup, reference);
  judgement.shown = rate.shown;
  judgement.runs = rate.runs;

  standard_.symptom = trial.symptom;
  standard_.wrong = trial.wrong;
  standard_.onGpu = trial.bad.device == Device::Gpu;
  standard_.runs = rate.runsNeeded();
  standard_.limits.steps = limits.steps;
  // A hang must outlast the limit by which it was judged. Anything else may be cut short sooner.
  const bool hangs = trial.bad.ending == Outcome::Ending::Hung;
  standard_.limits.run =
      hangs ? limits.run : Seconds(0.25) + 10 * std::max(good.time, trial.bad.time);
}

Outcome KernelJudge::run(const Side& side, const std::stop_token& stop) {
  Case named = original_;
  named.launch->kernel = subjectOf(original_, builder_, stop).launch.kernel;
  return sides_.run(named, side, {}, stop);
}

std::optional<Reference> KernelJudge::admit(const Case& candidate, const Standard& standard,
                                            const std::stop_token& stop) const {
  std::optional<Reference> reference;
  try {
    Subject subject = subjectOf(candidate, builder_, stop);
    if (countBlankRegisters(subject) > standard.blankRegisters)
      return std::nullopt;
    reference.emplace(std::move(subject), standard.referenceSteps, stop);
  } catch (const Error&) {
    return std::nullopt;
  }
  const bool admitted =
      reference->undefined() || !standard.rule.empty()
          ? reference->undefined() && reference->execution().diagnosis.rule == standard.rule
          : reference->known() || (!standard.interpreted && guards_.admit(reference->subject()));
  return admitted && standard.source.admits(reference->subject().build.get()) ? reference
                                                                              : std::nullopt;
}

bool KernelJudge::test(const Case& candidate, const std::stop_token& stop) {
  const Standard standard = this->standard();
  const std::optional<Reference> reference = admit(candidate, standard, stop);
  return reference && reproduce(sides_, candidate, *reference, standard, stop);
}

bool KernelJudge::confirm(const Case& candidate, const std::stop_token& stop) {
  const Standard standard = this->standard();
  const std::optional<Reference> reference = admit(candidate, standard, stop);
  if (!reference)
    return false;
  Experiment experiment(sides_, candidate, *reference, standard.limits, /*edited=*/true, stop);
  if (sides_.build(candidate, candidate.setup->good, {standard.limits}, stop).failure)
    return false;

  // With both sides this time. A flaky symptom must not dwindle to half of its rate.
  const auto [trial, rate] =
      experiment.sample(standard.symptom, standard.runs > 1 ? 4 * standard.runs : 1);
  if (standard.symptom && (rate.shown == 0 || rate.runsNeeded() > 2 * standard.runs ||
                           !keepsBlame(standard.wrong, trial.wrong)))
    return false;

  Judgement judgement = judgementOn(*reference);

  if (!reference->known() && !reference->undefined()) {
    if (!guards_.confirm(experiment.candidate(), *reference, trial.good, standard.limits, stop))
      return false;
    judgement = latest();
  }
  fillIn(judgement, trial);
  judgement.shown = rate.shown;
  judgement.runs = rate.runs;

  const std::lock_guard lock(mutex_);
  latest_ = std::move(judgement);
  if (!options_.tighten)
    return true;
  standard_.wrong = trial.wrong;
  standard_.interpreted = reference->known();
  if (reference->known()) {
    standard_.referenceSteps = stepsAllowedAfter(*reference);
    standard_.blankRegisters = countBlankRegisters(reference->subject());
  }
  return true;
}

bool KernelJudge::confirmExactly(const Case& candidate, const std::stop_token& stop) {
  sides_.takeShortCuts(false);
  const Setup& setup = *candidate.setup;
  return (!hasShortCuts(setup.good) && !hasShortCuts(setup.bad)) || confirm(candidate, stop);
}

Trace KernelJudge::trace(const Case& current, const std::stop_token& stop) {
  return traceKernel(sides_, current, subjectOf(current, builder_, stop, /*withSites=*/true),
                     standard(), stop);
}

Case KernelJudge::standingAlone(const Case& confirmed) const {
  Setup setup = *confirmed.setup;
  Side& side = setup.good.expected ? setup.good : setup.bad;
  if (!side.expected)
    return confirmed;
  const Outcome right =
      Reference(subjectOf(confirmed, builder_, {}), kReferenceSteps, {}).outcome();
  side.expected = {.output = right.output};
  for (size_t i = 0; i < right.buffers.size(); ++i)
    if (confirmed.launch->arguments[i].isBuffer)
      side.expected->buffers[i] = Blob(right.buffers[i].flatten());
  return {confirmed.sources, confirmed.launch, std::make_shared<Setup>(std::move(setup))};
}

}  // namespace

std::unique_ptr<Judge> judgeKernel(const Case& original, const JudgeOptions& options) {
  return std::make_unique<KernelJudge>(original, options);
}

}  // namespace gpu_reduce
