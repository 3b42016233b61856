// Everything that one run of a kernel consists of.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "languages/ptx/interpreter/loops.h"
#include "languages/ptx/interpreter/races.h"

namespace gpu_reduce::ptx::interpreter {

/// The `position`-th of `count` things, in the order that a variant gives them.
uint64_t scheduled(uint64_t position, uint64_t count, uint32_t variant);

/// What one run of a kernel learns about its schedule, and tells the next.
struct Contention {
  /// The instructions that read values which depend on the schedule.
  std::set<const Instruction*> reads;
  /// Volatile loads that are right only if the lanes of a warp run in lockstep.
  std::map<const Instruction*, Diagnosis> lockstep;
  /// If not 0, each lane runs by itself for as far as it can: the first lane first, or the last.
  int apart = 0;
};

struct Machine {
  const Module& module;
  const Launch& launch;
  const Options& options;
  const Function& kernel;
  Execution& result;
  Contention& contention;

  ClusterGrid clusters{launch, kernel};
  Memory memory{module, launch, kernel, options.variant};
  Races races{clusters};
  std::vector<std::unique_ptr<Routine>> routines{module.functions.size()};
  std::list<Block> blocks;  ///< Those of the clusters that have started and not finished.
  LoopWatch loops;
  uint64_t changes = 0;  ///< Counts the writes that changed shared or global memory.

  /// Some operation gave a result that may be anything, and then some thread branched on one.
  bool hasArbitraryValues = false, hasArbitraryFlow = false;

  /// Room for the operands of the instruction at hand.
  std::vector<Value> inputs, outputs;

  Routine& routine(const Function& function);

  void tolerate(Idiom idiom, const Instruction& instruction) {
    result.idioms.emplace(idiom, &instruction);
  }
  void markOpen(const Instruction& instruction) {
    if (!result.firstOpen)
      result.firstOpen = &instruction;
  }
};

}  // namespace gpu_reduce::ptx::interpreter
