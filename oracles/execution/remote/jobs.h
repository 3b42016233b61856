// The messages between a Cluster and the workers that its launchers start. A worker writes
// kGreeting, sends how many jobs it takes at once, and then a Result for each Job, in any order.
#pragma once

#include <string>
#include <string_view>

#include "oracles/execution/gpu/sanitizer.h"
#include "oracles/execution/host/execute.h"
#include "support/wire.h"

namespace gpu_reduce::gpu {

/// Login scripts and prologues may print before it.
constexpr std::string_view kGreeting = "gpu-reduce worker\n";

struct Job {
  enum class Kind : uint8_t { Presence, Kernel, Sanitizer, Program, Cancel, Quit };

  Kind kind = Kind::Quit;
  uint64_t id = 0;
  Environment variables;
  std::string body;  ///< A Request or an Execution.

  static auto fields(auto& self) { return std::tie(self.kind, self.id, self.variables, self.body); }
};

struct Result {
  uint64_t id = 0;
  bool failed = false;  ///< Then the body is the message of an Error.
  std::string body;
  char lineBreak = '\n';  ///< Until which srun holds output back.

  static auto fields(auto& self) {
    return std::tie(self.id, self.failed, self.body, self.lineBreak);
  }
};

}  // namespace gpu_reduce::gpu
