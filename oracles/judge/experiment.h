// Runs the sides of one case against each other, as often as it takes.
#pragma once

#include "oracles/judge/trial.h"

namespace gpu_reduce {

/// What the candidates must keep. It only tightens.
struct Standard {
  Symptom symptom;
  Wrong wrong = Wrong::Unknown;
  std::string rule;        ///< That must keep firing, if the original is undefined.
  std::string faultyLine;  ///< Of the source, at which that fires.
  /// Those of the notes that a candidate may have. Any, until a reference has run to its end.
  std::optional<std::set<std::string>> notes;
  bool hasReference = false;
  bool onGpu = false;  ///< Whether the bad side runs there.
  unsigned runs = 1;   ///< In which to look for the symptom.
  Attempt attempt;
  /// If the bad side's compiler hangs: how many times as long as the good side's it must take.
  double slowdown = 0;
  bool isRightUnoptimised = false;  ///< Whether the bad side must be, at -O0.
};

/// Its functions may be called from many threads at once.
class Experiment {
 public:
  /// The reference stands in for a side with expected values if the case `isEdited`.
  Experiment(Harness& harness, const Comparison& comparison, Examination examination,
             Attempt attempt, bool isEdited, std::stop_token stop)
      : harness_(harness),
        comparison_(comparison),
        examination_(std::move(examination)),
        attempt_(attempt),
        isEdited_(isEdited),
        stop_(std::move(stop)) {}

  const Examination& examination() const { return examination_; }
  const Case& subject() const { return examination_.subject; }
  const Comparison& comparison() const { return comparison_; }
  const Limits& limits() const { return attempt_.limits; }
  const std::stop_token& stop() const { return stop_; }

  /// With other texts of the sources, whose results should be the same.
  Experiment with(std::vector<Source> sources, ShortCuts shortCuts) const;

  /// The side may be any variant of the case's own.
  Build build(const Side& side) const;
  Outcome run(const Side& side, bool fresh) const;
  Difference compare(const Outcome& expected, const Outcome& actual) const;

  /// Whether the bad side gives the good outcome after the change. Nothing if that cannot be tried.
  std::optional<bool> isFixedBy(std::optional<Side> (*change)(Side), const Outcome& good) const;

  /// What stands for the good side's run where the bad side's compiler crashes: it is enough that
  /// it builds.
  Outcome goodBesideCrash() const;
  Trial trialOf(Outcome good, Outcome bad) const;

  /// A trial that meets the standard, from as many runs as that allows. If `trusts`, the reference
  /// stands in for the side that is known to be right.
  std::optional<Trial> reproduce(const Standard& standard, bool trusts) const;
  /// Runs both sides afresh so many times. The trial is one that meets the standard, if any does.
  std::pair<Trial, Rate> sample(const Standard& standard, unsigned runs) const;

 private:
  Outcome buildWithin(double slowdown) const;
  std::optional<Trial> attempt(const Standard& standard, bool fresh, bool trusts) const;

  Harness& harness_;
  const Comparison& comparison_;
  Examination examination_;
  Attempt attempt_;
  bool isEdited_;
  std::stop_token stop_;
};

}  // namespace gpu_reduce
