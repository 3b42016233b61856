// Passes the verdict on a case, and is then the oracle for its candidates.
#pragma once

#include <mutex>

#include "oracles/execution/pool.h"
#include "oracles/judge/experiment.h"
#include "reducer/oracle.h"

namespace gpu_reduce {

struct JudgeOptions {
  /// Whether to go on and compare the sides of an undefined program.
  bool allowUndefined = false;
  /// With that, whether a candidate may lose the original's finding, or have the next in its place.
  bool sheds = false;
  /// Judges that are given the same pool share their GPU workers.
  std::shared_ptr<gpu::Pool> gpus = std::make_shared<gpu::Pool>();
  /// Whether a confirmed candidate sets the standard for later ones, as suits our own search.
  bool tighten = true;
  /// Whether it is enough to run the sides of a program, and not to check it.
  bool skipsChecks = false;
};

/// See takeIn(). The GPU is one of those that the options give.
Case takeIn(const Case& stated, const JudgeOptions& options, const std::stop_token& stop);

struct Apparatus;
struct FirstBuilds;
class StandInHarness;

/// It owns the sides, the time limits, the comparison, and what a candidate must keep. A harness
/// builds and runs, and guards check. A candidate may have other commands than the original.
class Judge final : public Oracle {
 public:
  /// The case has been taken in. Throws an Error if its sides cannot run where they say.
  explicit Judge(Case original, JudgeOptions options = {});
  ~Judge() override;

  /// Judges the original, and fixes what its candidates must keep. Throws an Error where the
  /// verdict would be one. All that follows needs this to have been called, but for `run`.
  Judgement judge(const std::stop_token& stop);
  /// Builds and runs one side of the original.
  Outcome run(const Side& side, const std::stop_token& stop);

  bool test(const Case& candidate, const std::stop_token& stop) override;
  bool confirm(const Case& candidate, const std::stop_token& stop) override;
  Trace trace(const Case& current, const std::stop_token& stop) override;

  /// From now on, tests take the boldest short cuts with which this candidate shows the symptom.
  void takeShortCuts(const Case& current, const std::stop_token& stop);
  /// From now on, tests take none. Says whether they did.
  bool dropShortCuts();

  /// If -O0 fixes a kernel's source, it must from now on fix each candidate. Else the audit would
  /// find out only at the end that some step has inlined by hand what -O0 leaves apart.
  void holdToWorkaround(const std::stop_token& stop);
  /// Whether each side of the candidate does just what it does in the other, which shows the
  /// symptom.
  bool runsAlike(const Case& candidate, const Case& other, const std::stop_token& stop);
  /// The files that the exact commands of both sides read, and their programs.
  Reads filesReadBy(const Case& candidate, const std::stop_token& stop);

  /// The judgement on the candidate that was confirmed last, or else on the original.
  Judgement latest() const;
  /// That candidate as it must be written for others to judge it: with expected values up to date.
  Case standingAlone(const Case& confirmed) const;

  /// For trying other sides on the original, with the limits by which it was judged.
  Experiment experimentOnOriginal(const std::stop_token& stop) const;
  /// Null unless the original is a program that runs with the stand-in for the CUDA runtime.
  StandInHarness* standIn() const;

  const Setup& setupOfOriginal() const { return *examination_.subject.setup; }
  const Trial& trialOfOriginal() const { return trial_; }
  const Judgement& judgementOnOriginal() const { return judgement_; }

 private:
  Standard standard() const;
  Experiment experimentOn(Examination examination, const Attempt& attempt,
                          const std::stop_token& stop) const;
  FirstBuilds buildAndExamine(const std::stop_token& stop);
  void requireBuilds(const FirstBuilds& builds);
  /// Holds later candidates to what this one has.
  void holdTo(const Examination& examination);
  void holdToHang(const FirstBuilds& builds);
  void compareSides(const std::stop_token& stop);
  void learnTimers(const Outcome& good, const std::stop_token& stop);
  void requireComparable(const Trial& trial) const;
  Outcome runOnce(const Side& side, const std::stop_token& stop);
  std::optional<Examination> admit(const Case& candidate, const Standard& standard,
                                   const std::stop_token& stop) const;
  Judgement judgementOn(const Examination& examination, const Trial& trial, Rate rate) const;

  const JudgeOptions options_;
  Comparison comparison_;
  const std::unique_ptr<Apparatus> apparatus_;

  // Of the original.
  Examination examination_;
  std::vector<Note> lateDoubts_;  ///< Those from experiments with its sides.
  Limits limits_;
  Trial trial_;
  Judgement judgement_;

  mutable std::mutex mutex_;  ///< For what follows.
  Standard standard_;
  Judgement latest_;
  std::optional<Outcome> latestExpected_;
};

}  // namespace gpu_reduce
