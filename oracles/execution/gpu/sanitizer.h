// Runs a kernel under NVIDIA's compute-sanitizer.
#pragma once

#include <array>
#include <stop_token>
#include <string>

#include "oracles/execution/gpu/protocol.h"

namespace gpu_reduce::gpu {

/// initcheck is left out: it looks at global memory, and every buffer is initialised.
constexpr std::array<std::string_view, 3> kSanitizerTools = {"memcheck", "racecheck", "synccheck"};

struct Finding {
  enum class Kind : uint8_t { Clean, Fault, NotRun };

  Kind kind = Kind::NotRun;
  std::string text;  ///< The first fault, or why the tool did not run.

  static auto fields(auto& self) { return std::tie(self.kind, self.text); }
};

/// Reads what a tool wrote.
Finding findingIn(std::string_view log);

/// One finding for each of kSanitizerTools.
using Findings = std::array<Finding, kSanitizerTools.size()>;
Findings sanitize(Request request, const Command& worker, const std::stop_token& stop);

}  // namespace gpu_reduce::gpu
