// Builds a program for the simulated device, runs it there, and finds the lines of what it reports.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "oracles/execution/host/execute.h"
#include "oracles/toolchain/compiler.h"
#include "oracles/validity/host/host_steps.h"
#include "oracles/validity/offload/device/events.h"

namespace gpu_reduce::offload {

struct Position {
  std::string file;
  int line = 0;  ///< 0 if unknown.
};

/// An event, with its sites as positions in the sources.
struct Observation {
  Event event;
  Position at, earlier, directive;
};

struct Simulation {
  Outcome outcome;
  std::vector<Observation> observations;  ///< In the order in which they were made.
};

/// Thread-safe.
class Simulator {
 public:
  /// The flags turn on the directives that count.
  explicit Simulator(Words flags) : flags_(std::move(flags)) {}

  /// See pragmas.h.
  Case withPragmasExpanded(Case program, const std::stop_token& stop);

  Build build(const Case& program, const std::stop_token& stop);

  /// `settings` holds variables of device/events.h.
  Simulation run(const Case& program, const Build& build, Environment settings, Seconds timeLimit,
                 const std::stop_token& stop) const;

  /// Where GCC, given these flags, warns that a variable may be read before it is set.
  std::optional<Position> suspectOfUnsetRead(const Case& program, std::string_view flags,
                                             const std::stop_token& stop);

 private:
  Build buildWith(const Case& program, HostOptions options, const std::stop_token& stop);

  Words flags_;
  Compiler compiler_;
};

}  // namespace gpu_reduce::offload
