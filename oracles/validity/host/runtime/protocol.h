// What a program's stand-in for the CUDA runtime, or for the driver, asks of gpu-reduce, in
// messages as a Channel sends them. Each request gets a reply, unless gpu-reduce ends the program.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/dim3.h"

namespace gpu_reduce::runtime {

/// The variables that name the pipes, the byte that fills new memory, and the device: 90 for
/// Hopper.
constexpr const char* kRequests = "GPU_REDUCE_REQUESTS";
constexpr const char* kReplies = "GPU_REDUCE_REPLIES";
constexpr const char* kFill = "GPU_REDUCE_FILL";
constexpr const char* kCapability = "GPU_REDUCE_CAPABILITY";

struct Geometry {
  Dim3 grid, block;
  uint64_t sharedBytes = 0, heapBytes = 0;
  bool isCooperative = false;
  Dim3 cluster;
};

struct Region {
  uint64_t address = 0;
  std::string variable;  ///< If it is one of the kernel's unit.
  std::string bytes;

  static auto fields(auto& self) { return std::tie(self.address, self.variable, self.bytes); }
};

struct Request {
  enum class Kind : uint8_t {
    Describe,  ///< The kernel of that name.
    Variable,  ///< Likewise.
    Link,      ///< The units of PTX among the parameters, as the unit of that name.
    Launch,
    Streams,  ///< The program has work in two of them at once.
    GiveUp,   ///< The name says why.
  };

  Kind kind = Kind::Describe;
  std::string unit, name;
  Geometry geometry;
  std::vector<std::string> parameters;
  std::vector<Region> memory;  ///< All that the launch may reach.

  static auto fields(auto& self) {
    return std::tie(self.kind, self.unit, self.name, self.geometry, self.parameters, self.memory);
  }
};

struct Reply {
  std::vector<uint64_t> parameterSizes;
  uint64_t mostThreads = 0;
  /// What a kernel has printed, or a variable's first content. That is empty if it has addresses.
  std::string bytes;
  /// For each region: what has changed, by its offset.
  std::vector<std::map<uint64_t, std::string>> changes;

  std::vector<std::string> variables;  ///< Of a linked unit.

  static auto fields(auto& self) {
    return std::tie(self.parameterSizes, self.mostThreads, self.bytes, self.changes,
                    self.variables);
  }
};

}  // namespace gpu_reduce::runtime
