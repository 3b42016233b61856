// Adds the calls that tell the simulated device where each iteration of an independent loop starts,
// which variables the iterations share, and which are their own. Every line keeps its number.
#pragma once

#include <string>
#include <vector>

#include "oracles/validity/offload/outline.h"

namespace gpu_reduce::offload {

struct MarkedLoop {
  /// Among whom the iterations are dealt out.
  enum class Level : uint8_t { Unsaid, Gangs, Lanes };

  int line = 0;
  Level level = Level::Unsaid;
  /// What holds if its iterations write one variable. OpenACC's compilers and any vectoriser make a
  /// scalar private unasked, OpenMP's threads share it, and `do concurrent` gives each its own.
  enum class Sharing : uint8_t { Lenient, Strict, Local } sharing = Sharing::Lenient;
  bool mayRunSerially = false;
};

struct MarkedVariable {
  std::string name;
  bool isScalar = false;
  bool isInDataClause = false;
  bool isReducedByRegion = false;  ///< Though not by the loop.
  bool mayBeDealtToGangs = false;  ///< The loop that writes it.
};

struct MarkedProgram {
  Case program;
  std::vector<MarkedLoop> loops;  ///< By the numbers that the markers pass.
  std::vector<MarkedVariable> variables;
};

MarkedProgram mark(const Case& program, const std::vector<Outline>& outlines);

/// Whether the directive asserts that the iterations of its loop do not depend on each other.
bool assertsIndependence(const Directive& directive, const Outline& outline);

/// How many nested loops the directive applies to. 0 if that is not known.
size_t depthOf(const Directive& loop);

/// Whether the loop's own clauses allow that it is dealt out among gangs.
bool mayHaveGangs(const Directive& loop);

/// Whether a loop of the region may be dealt out among gangs.
bool hasGangLoop(const Directive& region, const Outline& outline);

/// Whether `num_gangs` asks for what may be more than one.
bool asksForGangs(const Directive& region);

}  // namespace gpu_reduce::offload
