// Goes through the launches of an application, to those whose results differ between the sides.
#pragma once

#include <re2/re2.h>

#include <set>

#include "capture/recorder.h"
#include "capture/xla.h"

namespace gpu_reduce::capture {

struct Numbered : PausedLaunch {
  uint64_t number = 0;

  /// Cut short, since templates make names of thousands of characters.
  std::string name() const;
  std::string title() const;
};

/// The launches whose kernel has the pattern in its name, mangled or not, numbered from 1. Those
/// of XLA's autotuner do not count.
class Launches {
 public:
  /// Throws an Error if the pattern is none.
  Launches(const std::string& pattern, Application::Runner runner, std::stop_token stop);

  /// Throws an Error if the application ends without any.
  std::optional<Numbered> next();

  uint64_t count() const { return count_; }
  void endApplication() { application_.reset(); }

 private:
  RE2 pattern_;
  std::stop_token stop_;
  std::optional<Application> application_;
  XlaTuning tuning_;
  uint64_t seen_ = 0, count_ = 0;
};

class Scan {
 public:
  /// The application waits at it.
  struct Suspect {
    Numbered launch;
    Recording recording;
  };

  /// It starts at the launch of that number.
  Scan(Launches& launches, Recorder& recorder, uint64_t first = 1)
      : launches_(launches), recorder_(recorder), first_(first) {}

  /// Nothing once the application has ended. Most differences are rounding, which takes a judge to
  /// tell. So a kernel that was a suspect a few times is passed over, once that has cost much.
  std::optional<Suspect> next();

  /// For a suspect that is none after all.
  void acquit(const Suspect& suspect);
  /// Says why: once for each kernel, and at length once for each reason.
  void skip(const Numbered& launch, const std::string& reason);

  uint64_t agreeing() const { return agreeing_; }
  uint64_t skipped() const { return skipped_; }

 private:
  struct Suspicions {
    unsigned count = 0;
    Seconds time{};
  };

  Launches& launches_;
  Recorder& recorder_;
  uint64_t first_, agreeing_ = 0, skipped_ = 0;
  Repeats repeats_;
  std::map<std::string, Suspicions> suspicions_;
  Suspicions* judged_ = nullptr;  ///< Of the last suspect.
  Clock::time_point judgedSince_;
  std::set<std::string> skippedKernels_, reasons_;
};

}  // namespace gpu_reduce::capture
