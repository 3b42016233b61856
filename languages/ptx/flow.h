// The control flow of one function: basic blocks, post-dominators and control dependence.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <vector>

#include "languages/ptx/syntax.h"

namespace gpu_reduce::ptx {

struct Block {
  uint32_t begin = 0, end = 0;  ///< Its instructions.
  llvm::SmallVector<uint32_t, 2> successors, predecessors;
  bool reachable = false;
  /// The first block that every path from this one must come to. For a block from which no path
  /// ends, the exit.
  uint32_t postDominator = 0;
  /// The fewest edges that lead from here to the exit.
  uint32_t distance = UINT32_MAX;
  /// The blocks whose last instruction decides whether this one runs.
  llvm::SmallVector<uint32_t, 2> controllers;
};

class Flow {
 public:
  explicit Flow(const Function& function);

  /// In the order of the text. The last is the exit, and is empty.
  const std::vector<Block>& blocks() const { return blocks_; }
  uint32_t exit() const { return blocks_.size() - 1; }
  /// Also takes the number of instructions, which is in the exit.
  uint32_t blockOf(uint32_t instruction) const { return blockOf_[instruction]; }

  /// For each block, whether a path of at least one edge leads from it to `target`.
  std::vector<bool> leadingTo(uint32_t target) const;
  /// For each block, whether a path of at least one edge leads to it from `origin`.
  std::vector<bool> following(uint32_t origin) const;

 private:
  void split(const Function& function);
  void link(const Function& function);
  void findPostDominators();
  void findControllers();
  void findDistances();

  std::vector<Block> blocks_;
  std::vector<uint32_t> blockOf_;
};

/// The instructions that a `bra` or a `brx.idx` may jump to; none for other instructions.
llvm::SmallVector<uint32_t, 1> targetsOf(const Instruction& instruction, const Function& function);

}  // namespace gpu_reduce::ptx
