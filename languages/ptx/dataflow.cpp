#include "languages/ptx/dataflow.h"

#include <llvm/ADT/STLExtras.h>

namespace gpu_reduce::ptx {

Dataflow::Dataflow(const Function& function)
    : function_(&function),
      flow_(function),
      writers_(carryFlag(function) + 1),
      readers_(carryFlag(function) + 1) {
  effects_.reserve(function.instructions.size());
  for (uint32_t i = 0; i < function.instructions.size(); ++i) {
    const Effects& effects = effects_.emplace_back(effectsOf(function.instructions[i], function));
    for (const uint32_t reg : effects.writes)
      writers_[reg].push_back(i);
    for (const uint32_t reg : effects.reads)
      readers_[reg].push_back(i);
  }
}

void Dataflow::Walk::definitions(uint32_t reg, uint32_t before,
                                 llvm::function_ref<void(uint32_t)> found) {
  const std::span writers = dataflow_.writers(reg);
  if (writers.size() <= 1) {  // The rule in compilers' output, and it needs no walk.
    llvm::for_each(writers, found);
    return;
  }
  const Flow& flow = dataflow_.flow();
  llvm::SmallVector<std::pair<uint32_t, uint32_t>> pending = {{flow.blockOf(before), before}};
  while (!pending.empty()) {
    const auto [block, end] = pending.pop_back_val();
    bool overwritten = false;
    const auto first = llvm::lower_bound(writers, flow.blocks()[block].begin);
    for (auto writer = llvm::lower_bound(writers, end); !overwritten && writer != first;) {
      found(*--writer);
      overwritten = dataflow_.effects(*writer).overwrites;
    }
    if (overwritten || !entered_.insert({reg, block}).second)
      continue;
    for (const uint32_t previous : flow.blocks()[block].predecessors)
      if (flow.blocks()[previous].reachable)
        pending.emplace_back(previous, flow.blocks()[previous].end);
  }
}

std::vector<uint32_t> Dataflow::definitions(uint32_t reg, uint32_t before) const {
  std::vector<uint32_t> found;
  Walk(*this).definitions(reg, before, [&](uint32_t writer) { found.push_back(writer); });
  llvm::sort(found);
  found.erase(llvm::unique(found), found.end());
  return found;
}

bool Dataflow::isLive(uint32_t reg, uint32_t before) const {
  llvm::DenseSet<uint32_t> entered;
  llvm::SmallVector<uint32_t> pending = {before};
  while (!pending.empty()) {
    const uint32_t begin = pending.pop_back_val();
    const Block& block = flow_.blocks()[flow_.blockOf(begin)];
    const auto overwrite = std::find_if(
        llvm::lower_bound(writers_[reg], begin), writers_[reg].end(),
        [&](uint32_t writer) { return writer >= block.end || effects_[writer].overwrites; });
    const bool overwritten = overwrite != writers_[reg].end() && *overwrite < block.end;
    const auto reader = llvm::lower_bound(readers_[reg], begin);
    if (reader != readers_[reg].end() && *reader < (overwritten ? *overwrite + 1 : block.end))
      return true;
    for (const uint32_t next : block.successors)
      if (!overwritten && entered.insert(next).second)
        pending.push_back(flow_.blocks()[next].begin);
  }
  return false;
}

}  // namespace gpu_reduce::ptx
