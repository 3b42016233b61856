// Reduces all of a case that is not code: its build, its flags, its variables, its files, and what
// tells whose it is. The judge tests each step like any candidate.
#pragma once

#include "oracles/judge/judge.h"

namespace gpu_reduce {

/// The name under which its tests are counted, and by which it is removed like a pass.
constexpr std::string_view kTrim = "settings";

/// Each function takes a case that shows the symptom, and returns one that does. It uses the user's
/// exact commands, so the judge must be taking no short cuts.
class Trimmer {
 public:
  struct Options {
    JudgeOptions judging;
    unsigned jobs = 1;
    /// From any thread, after each test.
    std::function<void(bool won)> onTest = [](bool) {};
  };

  Trimmer(Judge& judge, Options options) : judge_(judge), options_(std::move(options)) {}

  /// With one plain command in place of a build, and for one GPU.
  Case plainest(Case current, const std::stop_token& stop) const;
  /// For a compiler that fails: with only the unit that it fails on, and without its later stages.
  Case cheapestToBuild(Case current, const std::stop_token& stop) const;

  /// Without the wrappers, flags, variables, arguments, files and long names that it does not need.
  /// If stopped, it returns what it has.
  Case withoutNeedless(Case current, const std::stop_token& stop) const;
  /// With only the files that it reads and, if it can do without, no home folder or user's name.
  /// What it returns has been tried as it will be written.
  Case fitToSend(const Case& current, const std::stop_token& stop) const;

  /// Whether it shows the symptom when it is written to an empty folder and read from there.
  bool standsAlone(const Case& candidate, const std::stop_token& stop) const;

 private:
  bool counted(bool won) const;
  bool accepts(const Case& candidate, const std::stop_token& stop) const;
  void removeItems(Case& current, const std::stop_token& stop) const;

  Judge& judge_;
  Options options_;
};

}  // namespace gpu_reduce
