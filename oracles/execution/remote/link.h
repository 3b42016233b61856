// A worker that a launcher has started, from the reducer's side.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <thread>

#include "oracles/execution/remote/jobs.h"
#include "support/channel.h"

namespace gpu_reduce::gpu {

/// Thread-safe. The launcher's own messages go to our standard error.
class Link {
 public:
  /// Makes a job's body, given what the worker remembers.
  using Body = std::function<std::string(Memory&)>;

  /// Does not wait for the worker. Throws an Error if the launcher cannot be started.
  explicit Link(const Command& command) : Link(command, Pipe(), Pipe()) {}
  ~Link();

  /// How many jobs the worker takes at once. 0 until it has greeted.
  unsigned slots() const { return slots_; }
  bool lost() const { return lost_; }

  /// Nothing if the worker is lost first, as it is if it takes longer than `patience`.
  std::optional<Result> exchange(Job job, const Body& body, Seconds patience,
                                 const std::stop_token& stop);

 private:
  Link(const Command& command, Pipe down, Pipe up);

  bool awaitGreeting(const std::stop_token& stop) const;
  std::optional<Result> receive(const std::stop_token& stop) const;
  void listen(const std::stop_token& stop);
  void send(Job job, const Body& body = {});

  Child launcher_;
  const int incoming_;  ///< The channel owns it.
  const Channel channel_;
  std::atomic<unsigned> slots_ = 0;
  std::atomic<bool> lost_ = false;

  std::mutex sending_;  ///< For the next.
  Memory memory_;

  std::mutex mutex_;  ///< For the next three.
  std::condition_variable_any changed_;
  uint64_t lastId_ = 0;
  std::map<uint64_t, std::optional<Result>> awaited_;

  std::jthread listener_;
};

}  // namespace gpu_reduce::gpu
