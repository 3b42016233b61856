// Def-use chains and liveness of one function, worked out on demand.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <span>
#include <vector>

#include "languages/ptx/effects.h"
#include "languages/ptx/flow.h"

namespace gpu_reduce::ptx {

/// Instructions are named by their indices. The function must outlive this.
class Dataflow {
 public:
  explicit Dataflow(const Function& function);

  const Function& function() const { return *function_; }
  const Flow& flow() const { return flow_; }
  const Effects& effects(uint32_t instruction) const { return effects_[instruction]; }

  /// All that may write, or read, the register, in order.
  std::span<const uint32_t> writers(uint32_t reg) const { return writers_[reg]; }
  std::span<const uint32_t> readers(uint32_t reg) const { return readers_[reg]; }

  /// The writers whose value the register may hold just before the instruction.
  std::vector<uint32_t> definitions(uint32_t reg, uint32_t before) const;

  /// Whether the value that the register holds just before the instruction may be read.
  bool isLive(uint32_t reg, uint32_t before) const;

  /// Finds definitions for many uses without walking over a block twice for one register.
  class Walk {
   public:
    explicit Walk(const Dataflow& dataflow) : dataflow_(dataflow) {}

    /// May leave out definitions that an earlier call has found.
    void definitions(uint32_t reg, uint32_t before, llvm::function_ref<void(uint32_t)> found);

   private:
    const Dataflow& dataflow_;
    llvm::DenseSet<std::pair<uint32_t, uint32_t>> entered_;  ///< Registers and blocks.
  };

 private:
  const Function* function_;
  Flow flow_;
  std::vector<Effects> effects_;
  std::vector<llvm::SmallVector<uint32_t, 4>> writers_, readers_;
};

}  // namespace gpu_reduce::ptx
