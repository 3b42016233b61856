// Finds a missing `wait`. Asynchronous work is done at once, but what it touches stays marked until
// a wait orders it.
#pragma once

#include <map>
#include <vector>

#include "oracles/validity/offload/device/log.h"
#include "oracles/validity/offload/device/shadow.h"

namespace gpu_reduce::offload {

/// The host's own queue, `acc_async_sync`.
constexpr int kSynchronous = -2;
/// Among the queues to wait for, that is what `wait` without arguments becomes.
constexpr int kAllQueues = -1;

/// The `async` and `wait` clauses of a directive.
struct Order {
  int queue = kSynchronous;
  std::vector<int> waits;
};

class Queues {
 public:
  explicit Queues(Log& log) : log_(log) {}

  /// Until `end`, accesses are those of this directive.
  void begin(const Order& order, Site directive);
  void end() { current_ = kSynchronous; }

  /// Whether the queue, or any with kAllQueues, has work that the host has not waited for.
  bool isBusy(int queue);

  void observe(const Access& access, Place place);
  void forget(Bytes bytes, Place place);

 private:
  using Task = uint32_t;  ///< A position in tasks_.
  /// For each queue, its last task that is known to be done.
  using Knowledge = std::map<int, Task>;

  struct Cell {
    Task write = 0, read = 0;
  };
  struct Origin {
    int queue = kSynchronous;
    Site directive = 0;
  };

  void learn(int queue, int from);
  bool isDone(Task task);

  Log& log_;
  int current_ = kSynchronous;
  std::vector<Origin> tasks_{1};  ///< The first stands for none.
  std::map<int, Knowledge> known_;
  Shadow<Cell> shadows_[2];  ///< By Place.
};

}  // namespace gpu_reduce::offload
