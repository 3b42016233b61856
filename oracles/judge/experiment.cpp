#include "oracles/judge/experiment.h"

#include "support/error.h"

namespace gpu_reduce {

Experiment Experiment::with(std::vector<Source> sources, ShortCuts shortCuts) const {
  Experiment varied = *this;
  varied.examination_.subject.sources = std::move(sources);
  varied.attempt_.shortCuts = shortCuts;
  return varied;
}

Build Experiment::build(const Side& side) const {
  return harness_.build(subject(), side, attempt_, stop_);
}

Outcome Experiment::run(const Side& side, bool fresh) const {
  if (side.expected && isEdited_)
    return examination_.expected.value_or(Outcome{Outcome::Ending::Rejected});
  return harness_.run(subject(), side, {attempt_.limits, attempt_.shortCuts, fresh}, stop_);
}

Difference Experiment::compare(const Outcome& expected, const Outcome& actual) const {
  return comparison_.between(expected, actual, subject(), examination_.leniency);
}

std::optional<bool> Experiment::isFixedBy(std::optional<Side> (*change)(Side),
                                          const Outcome& good) const try {
  const std::optional<Side> side = change(subject().setup->bad);
  if (!side || (side->run == Device::Host && subject().launch))
    return std::nullopt;
  const Outcome outcome = run(*side, /*fresh=*/false);
  if (outcome.ending == Outcome::Ending::Rejected)
    return std::nullopt;
  return !compare(good, outcome);
} catch (const Error&) {
  return std::nullopt;
}

Outcome Experiment::goodBesideCrash() const {
  Outcome good =
      build(subject().setup->good).failure.value_or(examination_.expected.value_or(Outcome()));
  good.repeatable = true;
  return good;
}

Trial Experiment::trialOf(Outcome good, Outcome bad) const {
  Trial trial{std::move(good), std::move(bad)};
  trial.difference = compare(trial.good, trial.bad);
  if (!examination_.expected || trial.bad.emits)
    return trial;
  const bool goodIsWrong = static_cast<bool>(compare(*examination_.expected, trial.good));
  if (compare(*examination_.expected, trial.bad))
    trial.wrong = goodIsWrong ? Wrong::Both : Wrong::Bad;
  else
    trial.wrong = goodIsWrong ? Wrong::Good : Wrong::None;
  return trial;
}

/// Each test that a candidate passes takes that long, so the limit falls with the good side's time.
Outcome Experiment::buildWithin(double slowdown) const {
  const Build good = build(subject().setup->good);
  Attempt hurried = attempt_;
  hurried.limits.compile = std::min(limits().compile, Seconds(1) + slowdown * good.time);
  return good.failure ? Outcome() : harness_.run(subject(), subject().setup->bad, hurried, stop_);
}

std::optional<Trial> Experiment::attempt(const Standard& standard, bool fresh, bool trusts) const {
  const Setup& setup = *subject().setup;
  const std::optional<Outcome>& expected = examination_.expected;
  const Wrong wrong = trusts && expected ? standard.wrong : Wrong::Unknown;
  Outcome bad = wrong == Wrong::Good    ? *expected
                : standard.slowdown > 0 ? buildWithin(standard.slowdown)
                                        : run(setup.bad, fresh);
  if (!standard.symptom.endsAlike(bad))
    return std::nullopt;
  Outcome good = wrong == Wrong::Bad                      ? *expected
                 : bad.ending == Outcome::Ending::Crashed ? goodBesideCrash()
                                                          : run(setup.good, fresh);
  Trial trial = trialOf(std::move(good), std::move(bad));
  if (!standard.symptom.showsIn(trial) || !keepsBlame(standard.wrong, trial.wrong))
    return std::nullopt;
  return trial;
}

std::optional<Trial> Experiment::reproduce(const Standard& standard, bool trusts) const {
  if (!standard.symptom)
    return Trial();  // An undefined original whose sides agree: the rule is all there is to keep.
  for (unsigned run = 0; run < standard.runs; ++run)
    if (std::optional<Trial> trial = attempt(standard, /*fresh=*/run > 0, trusts))
      return trial;
  return std::nullopt;
}

std::pair<Trial, Rate> Experiment::sample(const Standard& standard, unsigned runs) const {
  Trial shown;
  Rate rate{.runs = runs};
  for (unsigned run = 0; standard.symptom && run < runs; ++run) {
    if (std::optional<Trial> trial = attempt(standard, /*fresh=*/true, /*trusts=*/false)) {
      shown = std::move(*trial);
      ++rate.shown;
    }
  }
  return {std::move(shown), rate};
}

}  // namespace gpu_reduce
