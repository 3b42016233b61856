// The instructions of a function that some chosen ones depend on.
#pragma once

#include <vector>

#include "languages/ptx/dataflow.h"

namespace gpu_reduce::ptx {

/// Follows registers, the branches that decide what runs, and memory: a load depends on every
/// store to its state space, or to its variable if that is a parameter.
class Slice {
 public:
  /// The pure calls are known to write nothing but their results.
  explicit Slice(const Dataflow& dataflow, llvm::DenseSet<uint32_t> pureCalls = {});

  /// Adds the instruction and all that it depends on.
  void add(uint32_t root);
  bool contains(uint32_t instruction) const { return members_[instruction]; }

 private:
  void include(uint32_t instruction);
  void includeStoresTo(Space space);
  void includeStoresToParameters(const Instruction& reader);

  const Dataflow& dataflow_;
  Dataflow::Walk walk_;
  llvm::DenseSet<uint32_t> pureCalls_;
  std::vector<bool> members_, blocksSeen_;
  std::vector<uint32_t> pending_;
  std::vector<Space> spacesSeen_;
  std::multimap<uint32_t, uint32_t> parameterWriters_;  ///< By variable.
};

}  // namespace gpu_reduce::ptx
