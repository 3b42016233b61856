// A reduction from its first verdict to its result on disk.
#pragma once

#include <functional>
#include <thread>

#include "cli/json.h"
#include "oracles/compilers/artifact.h"
#include "reducer/case_writer.h"
#include "reducer/search.h"

namespace gpu_reduce::cli {

/// Stops at the interrupt, or when the time is up.
class Deadline {
 public:
  Deadline(Clock::time_point start, std::optional<double> seconds,
           const std::stop_token& interrupt);

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> onInterrupt_;
  std::jthread timer_;
};

/// One reduction, which may pass through several languages. It keeps its best case on disk.
class Reduction {
 public:
  struct Settings {
    Clock::time_point start;
    fs::path folder;
    unsigned jobs;
    JudgeOptions judging;
    std::optional<double> timeLimit;  ///< In seconds from the start.
    std::stop_token interrupt;
    bool logsProgress = true;  ///< Where there is no terminal for a live line.
    PassNames removedPasses;
  };

  Reduction(const Case& original, Settings settings);

  /// Only a judged case is worth writing, so this may pass the time limit by half a minute.
  Judgement judge();

  /// Searches from the best case on, which may be that of an earlier run, and confirms the result
  /// with the user's exact commands.
  void shrink() { shrinkFrom(resume()); }
  /// Goes on at a lower level if the bug is still there, and says so if it is not.
  void descend(const std::string& name, Format level);
  /// Writes the last result.json. Until that says "complete", the same command resumes.
  void finish() const;
  void print() const;

  /// As it is on disk.
  Case best() const { return judge_->standingAlone(best_); }
  Judgement judgement() const { return judge_->latest(); }
  const Achievement& achievement() const { return achievement_; }

 private:
  /// From `earlier` if there is one, and else from the best case.
  void shrinkFrom(const std::optional<Case>& earlier);
  std::vector<Case> search(const std::optional<Case>& earlier);
  /// What an earlier run has left, if that still shows the bug.
  std::optional<Case> resume();
  /// Goes on from another case, if it gets the same verdict as the present one.
  bool moveTo(const Case& other);

  const Settings settings_;
  const Deadline deadline_;
  const std::string fingerprint_;
  std::unique_ptr<Judge> judge_;
  CaseWriter writer_;
  Case best_;
  Achievement achievement_;
};

}  // namespace gpu_reduce::cli
