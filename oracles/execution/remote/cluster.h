// Workers on other machines, each started by a launcher such as `srun --gpus=1` or `ssh host`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "oracles/execution/pool.h"
#include "oracles/execution/remote/link.h"

namespace gpu_reduce::gpu {

/// A run goes to the least busy worker. If that one is lost, the run goes to another, and its
/// launcher is started again. Every function throws an Error once no launcher is left.
class Cluster final : public Pool {
 public:
  /// Each launcher is a command line, to which the words of `worker` are added.
  Cluster(const std::vector<std::string>& launchers, const std::vector<std::string>& worker);

  bool isLocal() const override { return false; }
  void warmUp(const Environment& /*variables*/) override {}
  Presence presence(const Environment& variables, const std::stop_token& stop) override;
  Reply run(const Environment& variables, const Request& request,
            const std::stop_token& stop) override;
  Findings sanitize(const Environment& variables, const Request& request,
                    const std::stop_token& stop) override;
  Outcome execute(const Execution& execution, const std::stop_token& stop) override;

 private:
  struct Launcher {
    std::string line;
    Command command;
    std::shared_ptr<Link> link;  ///< Null between two starts, and after the last.
    unsigned busy = 0;
    unsigned startsLeft = 1;
    Clock::time_point nextStart;
  };

  static void revive(Launcher& launcher);
  Launcher& acquire(std::unique_lock<std::mutex>& lock, const std::stop_token& stop);
  Blob submit(const Job& job, const Link::Body& body, Seconds timeLimit,
              const std::stop_token& stop);

  std::mutex mutex_;  ///< For what follows.
  std::condition_variable released_;
  std::vector<Launcher> launchers_;
  size_t turn_ = 0;
  std::map<Environment, Presence> presences_;
};

}  // namespace gpu_reduce::gpu
