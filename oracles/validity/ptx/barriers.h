// Holds a kernel to CUDA's rule that all threads of a block meet at the same __syncthreads(), come
// through the same calls. The hardware asks less, but inlining relies on the rule.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "languages/ptx/interpreter/interpreter.h"

namespace gpu_reduce {

class CheckedBuild;

class BarrierWatch final : public ptx::Observer {
 public:
  BarrierWatch(const CheckedBuild& build, const Launch& launch) : build_(build), launch_(launch) {}

  /// The first breach of the rule.
  const std::optional<ptx::Diagnosis>& finding() const { return finding_; }

  void reached(const ptx::Instruction& instruction, ptx::Lanes lanes,
               ptx::LaneMask enabled) override;
  void wrote(const ptx::Instruction&, ptx::Lanes, uint32_t,
             std::span<const uint64_t, ptx::kWarpSize>) override {}
  void accessed(const ptx::Instruction&, const ptx::BufferAccess&) override {}

 private:
  /// A thread's calls that have not returned, outermost first.
  using Calls = std::vector<const ptx::Instruction*>;

  struct Thread {
    Calls calls;
    uint64_t barriers = 0;  ///< How many it has come to.
  };

  struct Block {
    std::vector<Thread> threads;
    uint64_t barriers = 0;
    /// The first thread to come to the latest barrier, and its calls followed by that barrier.
    uint32_t leader = 0;
    Calls way;
  };

  Block& blockOf(uint64_t index);
  void arrive(const ptx::Instruction& barrier, uint64_t blockIndex, uint32_t threadIndex);
  std::string describe(uint32_t thread, const Calls& way) const;

  const CheckedBuild& build_;
  const Launch& launch_;
  std::map<uint64_t, Block> blocks_;
  std::optional<ptx::Diagnosis> finding_;
};

}  // namespace gpu_reduce
