// One round of the search: candidates are tested side by side until one wins.
#pragma once

#include <chrono>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "reducer/case.h"
#include "reducer/schedule.h"
#include "reducer/size.h"

namespace gpu_reduce {

struct Candidate {
  Proposal proposal;
  Case result;
  Size size;
  bool isClean = false;  ///< It has been through the clean-up.
};

/// Keeps track of the tests in flight and of the winners, and cancels the tests that a winner has
/// made stale. Thread-safe.
class Race {
 public:
  struct Runner {
    Candidate candidate;
    std::stop_source stop;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  };

  /// Null if the candidate could no longer matter. The runner lives until it is finished.
  Runner* start(Candidate candidate);
  void finish(Runner* runner, bool won);

  /// Cancels every test, and admits no more.
  void abandon();

  /// Whether it is too late to prepare further candidates.
  bool decided() const;

  /// Smallest first.
  std::vector<Candidate> winners() const;

 private:
  mutable std::mutex mutex_;
  std::list<Runner> runners_;
  std::vector<Candidate> winners_;
  bool abandoned_ = false;
};

/// Whether two proposals could be part of one candidate.
bool compatible(const Proposal& a, const Proposal& b);

}  // namespace gpu_reduce
