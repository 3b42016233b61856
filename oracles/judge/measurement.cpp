#include "oracles/judge/measurement.h"

#include <algorithm>
#include <future>

namespace gpu_reduce {
namespace {

using namespace std::chrono_literals;
using Ending = Outcome::Ending;

constexpr unsigned kMostRuns = 30;

/// Whether one more run is worth its time. A symptom that has not shown yet may be a rare one, and
/// the rate of one that is flaky sets the cost of every test.
bool isWorthRepeating(Rate rate, Seconds spent, bool isProgram) {
  if (rate.runs >= kMostRuns)
    return false;
  if (rate.shown == rate.runs)
    return spent < 10ms || (rate.runs < 6 && spent < 1s) || rate.runs < (isProgram ? 3 : 2);
  return spent < (rate.flaky() ? 120s : 10s) || rate.runs < 3;
}

bool isRepeat(const Outcome& a, const Outcome& b) {
  return a.ending == b.ending && a.cause == b.cause && a.status == b.status &&
         a.output == b.output && a.errors == b.errors && a.emits == b.emits &&
         a.buffers == b.buffers;
}

/// Repeats mostly come out the same, and comparing many floats is slow.
class Tally {
 public:
  Tally(const Experiment& experiment, Comparison& comparison)
      : experiment_(experiment), comparison_(comparison) {}

  void add(Outcome good, Outcome bad) {
    const auto isSame = [&](const Entry& entry) {
      return isRepeat(entry.trial.good, good) && isRepeat(entry.trial.bad, bad);
    };
    if (const auto known = std::ranges::find_if(entries_, isSame); known != entries_.end()) {
      ++known->count;
      return;
    }
    if (!entries_.empty() && comparison_.learnNoise(entries_[0].trial.good, good))
      for (Entry& entry : entries_)
        entry.trial = experiment_.trialOf(entry.trial.good, entry.trial.bad);
    entries_.push_back({experiment_.trialOf(std::move(good), std::move(bad))});
  }

  const Trial& firstShown() const {
    const auto shown = std::ranges::find_if(
        entries_, [](const Entry& entry) { return static_cast<bool>(entry.trial.difference); });
    return (shown == entries_.end() ? entries_[0] : *shown).trial;
  }

  Rate rate() const {
    const Symptom symptom(firstShown());
    Rate rate;
    for (const Entry& entry : entries_) {
      rate.runs += entry.count;
      rate.shown += symptom && symptom.showsIn(entry.trial) ? entry.count : 0;
    }
    return rate;
  }

  bool goodIsUnstable() const {
    const Outcome& first = entries_[0].trial.good;
    return std::ranges::any_of(entries_, [&](const Entry& entry) {
      return !isRepeat(first, entry.trial.good) && experiment_.compare(first, entry.trial.good);
    });
  }

 private:
  struct Entry {
    Trial trial;
    unsigned count = 1;
  };

  const Experiment& experiment_;
  Comparison& comparison_;
  std::vector<Entry> entries_;
};

}  // namespace

Measurement measure(const Experiment& experiment, Comparison& comparison, Outcome good,
                    Outcome bad) {
  const Setup& setup = *experiment.subject().setup;
  const bool isProgram = !experiment.subject().launch, crashes = bad.ending == Ending::Crashed;
  // Each hang of a program costs a minute.
  const bool isSettled = (buildsRepeatably(setup.good) && buildsRepeatably(setup.bad) &&
                          good.repeatable && (bad.repeatable || crashes)) ||
                         (isProgram && (bad.ending == Ending::Hung || crashes));
  const auto policy = isProgram ? std::launch::async : std::launch::deferred;
  Tally tally(experiment, comparison);
  tally.add(std::move(good), std::move(bad));
  for (const Clock::time_point start = Clock::now();
       !isSettled && isWorthRepeating(tally.rate(), Clock::now() - start, isProgram);) {
    std::future<Outcome> later =
        std::async(policy, [&] { return experiment.run(setup.bad, /*fresh=*/true); });
    Outcome next =
        crashes ? experiment.goodBesideCrash() : experiment.run(setup.good, /*fresh=*/true);
    tally.add(std::move(next), later.get());
  }
  return {tally.firstShown(), tally.rate(), tally.goodIsUnstable()};
}

}  // namespace gpu_reduce
