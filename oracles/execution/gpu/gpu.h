// The GPU, behind a long-lived worker process that is replaced when a kernel faults or hangs.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "oracles/execution/gpu/protocol.h"
#include "support/channel.h"

namespace gpu_reduce::gpu {

/// The worker, with the variables that make it start fast and leave no files.
Command workerCommand(const std::map<std::string, std::string>& environment = {});

/// The error of a Reply that the worker never sent.
constexpr const char* kWorkerDied = "the GPU worker died";

/// Thread-safe; kernels run one at a time, which is also the fastest.
class Gpu {
 public:
  /// Starts the worker and does not wait for it.
  explicit Gpu(Command worker = workerCommand());
  ~Gpu();

  Presence presence(const std::stop_token& stop);

  /// Throws an Error if there is no GPU.
  Reply run(const Request& request, const std::stop_token& stop);

 private:
  struct Worker {
    explicit Worker(const Command& command) : process(command) {}

    Coprocess process;
    Memory memory;
    std::optional<Presence> greeting;
  };

  std::unique_lock<std::timed_mutex> acquire(const std::stop_token& stop);
  static const Presence& greeting(Worker& worker, const std::stop_token& stop);
  void replaceWorker();
  Reply runOnce(const Request& request, const std::stop_token& stop);

  Command command_;
  std::timed_mutex mutex_;
  std::deque<Worker> workers_;  ///< The first one works; the others are spares that are starting.
  std::optional<Presence> presence_;
  unsigned replacements_ = 0;
};

}  // namespace gpu_reduce::gpu
