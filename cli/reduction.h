// A reduction from its first verdict to its result on disk.
#pragma once

#include "capture/narrowing.h"
#include "cli/deadline.h"
#include "cli/json.h"
#include "cli/progress.h"
#include "oracles/judge/audit.h"
#include "oracles/toolchain/artifact.h"
#include "oracles/trim/trimmer.h"
#include "reducer/search.h"
#include "support/output_folder.h"

namespace gpu_reduce::cli {

/// Throws an Error if the folder holds the input, or files that a result must not replace.
void requireRoomForResult(const Case& stated, const OutputFolder& folder);

/// One reduction, which may pass through several languages. It keeps its best case on disk.
class Reduction {
 public:
  struct Settings {
    Clock::time_point start;
    unsigned jobs;
    JudgeOptions judging;
    std::optional<double> timeLimit;  ///< In seconds from the start.
    std::stop_token interrupt;
    bool logsProgress = true;  ///< Where there is no terminal for a live line.
    PassNames removedPasses;
  };

  Reduction(Case stated, OutputFolder& folder, Settings settings);

  /// Of a CUDA program on this machine's GPU, it judges the first launch that differs, if there is
  /// one, and of a large program with directives the first such region. Only a judged case is worth
  /// writing, so this may pass the time limit by half a minute.
  Judgement judge();
  /// For an undefined original: looks for a smaller case that shows its mismatch without any
  /// finding, and goes on from that. Says whether there is one.
  bool shed();
  /// Searches from the best case on, which may be that of an earlier run, audits the result, and
  /// trims it.
  void shrink();
  /// Goes on at a lower level if the bug is still there, and says so if it is not. The result so
  /// far then goes to the other folder.
  void descend(const std::string& name, Format level, OutputFolder& sourceFolder);
  /// Writes the last result. Until that says "complete", the same command resumes.
  void finish();
  void print() const;

  /// As it is on disk.
  Case best() const { return judge_->standingAlone(best_); }
  /// Once it is finished: the unreduced case, even if the input was itself a result.
  const Case& original() const { return original_; }
  const Achievement& achievement() const { return achievement_; }

 private:
  Trimmer trimmer();
  bool mayTake(std::string_view step) const { return !settings_.removedPasses.contains(step); }
  /// Notes the size of the original, before a step that the search does not count.
  void measureOriginal();
  bool mayNarrowToRegion() const;
  bool sidesDiffer(const std::stop_token& stop) const;
  void narrowToRegion(const std::stop_token& stop);
  /// Goes on from a launch or a region of the program, if there is one.
  void narrowTo(const std::optional<capture::Narrowed>& narrowed);
  /// Goes on from a slice of a kernel in CUDA, if that shows the bug. Says whether it does.
  bool slice(bool unrolls, bool onlyOfLibrary);
  /// For a result that still has C++ in it: reduces its slice, and keeps the smaller.
  void dissolve();
  /// Says whether the best case has just left its build behind.
  bool leaveBuild();
  void searchAndConfirm(bool isFirst);
  std::vector<Case> search(Oracle& oracle, bool isFirst);
  /// Goes on from the last of the cases that passes the audit, and says whether that is the very
  /// last. Throws an Error if not even the first does.
  bool settleOn(const std::vector<Case>& history, const Audit& audit);
  Judgement latest() const;
  void trim();
  double grace() const;
  void save(const Case& best, const Achievement& achievement);
  /// Goes on from what an earlier run has left, if that still shows the bug. The original is then
  /// neither built nor judged again.
  bool resume(const std::stop_token& stop);
  /// Or else finds the one that an earlier reduction has kept.
  void keepOriginalOnce();
  /// Goes on from another case, if it gets the same verdict as the present one.
  bool moveTo(const Case& other);

  const Settings settings_;
  const Deadline deadline_;
  OutputFolder& folder_;
  const Case stated_;
  std::shared_ptr<Judge> judge_;
  std::optional<Note> shed_;  ///< On the finding of the original, if the result has lost one.
  Case original_, best_;
  bool isNarrowed_ = false, isMeasured_ = false, isResumed_ = false, triedRegions_ = false;
  std::mutex counting_;
  Achievement achievement_;
};

}  // namespace gpu_reduce::cli
