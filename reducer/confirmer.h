// Confirms the winners of the search beside it, so that slow guards hold up no round.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "reducer/oracle.h"
#include "reducer/race.h"

namespace gpu_reduce {

/// So much so that confirming the larger is a waste of time.
inline bool isFarSmaller(const Candidate& a, const Candidate& b) {
  return 2 * a.size.units < b.size.units;
}

/// Works on one candidate at a time, on a thread of its own. Of those that are offered meanwhile,
/// only the newest is worth confirming.
class Confirmer {
 public:
  using Listener = std::function<void(const Candidate&)>;

  /// `onConfirmed` is called on that thread.
  Confirmer(Oracle& oracle, Listener onConfirmed);

  /// Ignored after a setback, on which the candidate is built.
  void offer(Candidate candidate);

  /// Until all that was offered is settled, or `stop` is requested.
  void wait(const std::stop_token& stop);

  /// Requested once a candidate is refuted, or confirming it throws.
  std::stop_token setback() const;

  /// Clears the setback, if there is one: returns the refuted case, or throws what was thrown.
  std::optional<Case> takeRefuted();

 private:
  struct Task {
    Candidate candidate;
    std::stop_source stale;
  };

  void work(const std::stop_token& stop);
  bool refutes(Task& task, const std::stop_token& stop);

  Oracle& oracle_;
  const Listener onConfirmed_;

  mutable std::mutex mutex_;  ///< For what follows.
  std::condition_variable_any changed_;
  std::optional<Task> running_, waiting_;
  std::stop_source setback_;
  std::optional<Case> refuted_;
  std::exception_ptr error_;

  std::jthread thread_;
};

}  // namespace gpu_reduce
