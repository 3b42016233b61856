#include "languages/ptx/flow.h"

#include <llvm/ADT/STLExtras.h>

namespace gpu_reduce::ptx {
namespace {

using Edges = llvm::SmallVector<uint32_t, 2> Block::*;

bool jumps(const Instruction& instruction) {
  return instruction.opcode == "bra" || instruction.opcode == "brx";
}

bool leaves(const Instruction& instruction) {
  return instruction.opcode == "ret" || instruction.opcode == "exit" ||
         instruction.opcode == "trap";
}

std::vector<bool> closure(const std::vector<Block>& blocks, uint32_t start, Edges edges) {
  std::vector<bool> found(blocks.size());
  for (std::vector<uint32_t> pending = {start}; !pending.empty();) {
    const Block& block = blocks[pending.back()];
    pending.pop_back();
    for (const uint32_t next : block.*edges) {
      if (!found[next])
        pending.push_back(next);
      found[next] = true;
    }
  }
  return found;
}

/// The blocks that lead to the last one, in post-order of the reversed graph.
std::vector<uint32_t> postOrderFromExit(const std::vector<Block>& blocks) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<uint32_t, size_t>> path = {{blocks.size() - 1, 0}};
  while (!path.empty()) {
    auto& [block, edge] = path.back();
    if (edge == blocks[block].predecessors.size()) {
      order.push_back(block);
      path.pop_back();
    } else if (const uint32_t next = blocks[block].predecessors[edge++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  return order;
}

}  // namespace

llvm::SmallVector<uint32_t, 1> targetsOf(const Instruction& instruction, const Function& function) {
  llvm::SmallVector<uint32_t, 1> targets;
  if (!jumps(instruction) || instruction.operands.empty() ||
      !instruction.operands.back().is(Operand::Kind::Label))
    return targets;
  const Label& label = function.labels[instruction.operands.back().index];
  if (instruction.opcode == "bra")
    targets.push_back(label.instruction);
  for (const Operand& entry : label.targets)
    if (entry.is(Operand::Kind::Label))
      targets.push_back(function.labels[entry.index].instruction);
  return targets;
}

Flow::Flow(const Function& function) {
  split(function);
  link(function);
  const std::vector<bool> reachable = following(0);
  for (uint32_t block = 0; block < blocks_.size(); ++block)
    blocks_[block].reachable = block == 0 || reachable[block];
  findPostDominators();
  findControllers();
  findDistances();
}

void Flow::split(const Function& function) {
  const uint32_t count = function.instructions.size();
  std::vector<bool> leads(count + 1);
  leads[0] = leads[count] = true;
  for (uint32_t i = 0; i < count; ++i) {
    const Instruction& instruction = function.instructions[i];
    if (jumps(instruction) || leaves(instruction))
      leads[i + 1] = true;
    for (const uint32_t target : targetsOf(instruction, function))
      leads[target] = true;
  }
  for (uint32_t i = 0; i <= count; ++i) {
    if (leads[i])
      blocks_.push_back({.begin = i});
    blocks_.back().end = std::min(i + 1, count);
    blockOf_.push_back(blocks_.size() - 1);
  }
}

void Flow::link(const Function& function) {
  for (uint32_t from = 0; from < exit(); ++from) {
    const auto connect = [&](uint32_t to) {
      if (llvm::is_contained(blocks_[from].successors, to))
        return;
      blocks_[from].successors.push_back(to);
      blocks_[to].predecessors.push_back(from);
    };
    const Instruction& last = function.instructions[blocks_[from].end - 1];
    for (const uint32_t target : targetsOf(last, function))
      connect(blockOf(target));
    if (leaves(last))
      connect(exit());
    if (last.guard || (!jumps(last) && !leaves(last)))
      connect(from + 1);
  }
}

// The iterative method of Cooper, Harvey and Kennedy, on the reversed graph.
void Flow::findPostDominators() {
  const std::vector<uint32_t> order = postOrderFromExit(blocks_);
  std::vector<uint32_t> rank(blocks_.size());
  for (uint32_t i = 0; i < order.size(); ++i)
    rank[order[i]] = i;
  const auto common = [&](uint32_t a, uint32_t b) {
    while (a != b) {
      uint32_t& lower = rank[a] < rank[b] ? a : b;
      lower = blocks_[lower].postDominator;
    }
    return a;
  };

  for (Block& block : blocks_)
    block.postDominator = exit();
  std::vector<bool> settled(blocks_.size());
  settled[exit()] = true;
  for (bool changed = true; std::exchange(changed, false);) {
    for (const uint32_t block : llvm::drop_begin(llvm::reverse(order))) {
      std::optional<uint32_t> meet;
      for (const uint32_t next : blocks_[block].successors)
        if (settled[next])
          meet = meet ? common(*meet, next) : next;
      changed |= !settled[block] || blocks_[block].postDominator != *meet;
      blocks_[block].postDominator = *meet;
      settled[block] = true;
    }
  }
}

void Flow::findControllers() {
  for (uint32_t branch = 0; branch < exit(); ++branch) {
    if (blocks_[branch].successors.size() < 2 || !blocks_[branch].reachable)
      continue;
    for (uint32_t block : blocks_[branch].successors)
      for (; block != blocks_[branch].postDominator && block != exit();
           block = blocks_[block].postDominator)
        blocks_[block].controllers.push_back(branch);
  }
}

void Flow::findDistances() {
  blocks_.back().distance = 0;
  std::vector<uint32_t> queue = {exit()};
  for (size_t next = 0; next < queue.size(); ++next) {
    const Block& block = blocks_[queue[next]];
    for (const uint32_t previous : block.predecessors)
      if (blocks_[previous].distance > block.distance + 1) {
        blocks_[previous].distance = block.distance + 1;
        queue.push_back(previous);
      }
  }
}

std::vector<bool> Flow::leadingTo(uint32_t target) const {
  return closure(blocks_, target, &Block::predecessors);
}

std::vector<bool> Flow::following(uint32_t origin) const {
  return closure(blocks_, origin, &Block::successors);
}

}  // namespace gpu_reduce::ptx
