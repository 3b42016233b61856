// Where kernels and programs run: on this machine, unless it is a Cluster.
#pragma once

#include <map>
#include <mutex>

#include "oracles/execution/gpu/gpu.h"
#include "oracles/execution/gpu/sanitizer.h"
#include "oracles/execution/host/execute.h"

namespace gpu_reduce::gpu {

/// One Gpu for each setting of the driver's variables, started on first use. Thread-safe.
class Pool {
 public:
  virtual ~Pool() = default;

  /// Whether its GPU is in this machine.
  virtual bool isLocal() const { return true; }

  /// Says that kernels will follow. Does not wait.
  virtual void warmUp(const Environment& variables) { with(variables); }

  virtual Presence presence(const Environment& variables, const std::stop_token& stop) {
    return with(variables).presence(stop);
  }
  virtual Reply run(const Environment& variables, const Request& request,
                    const std::stop_token& stop) {
    return with(variables).run(request, stop);
  }
  virtual Findings sanitize(const Environment& variables, const Request& request,
                            const std::stop_token& stop) {
    return gpu::sanitize(request, workerCommand(variables), stop);
  }
  virtual Outcome execute(const Execution& execution, const std::stop_token& stop) {
    return gpu_reduce::execute(execution, stop);
  }

 private:
  Gpu& with(const Environment& variables) {
    const std::lock_guard lock(mutex_);
    return gpus_.try_emplace(variables, workerCommand(variables)).first->second;
  }

  std::mutex mutex_;
  std::map<Environment, Gpu> gpus_;
};

}  // namespace gpu_reduce::gpu
