#include "passes/ptx/addresses.h"

#include <llvm/ADT/STLExtras.h>

#include "passes/ptx/program.h"

namespace gpu_reduce::ptx {
namespace {

/// Whether the line takes the address of a name, converts an address, or loads a buffer's.
bool startsAddress(Line line, const Launch& launch) {
  const std::vector<uint32_t>& parameters = line.code.function().parameters;
  const auto givesAddress = [&](const Operand& input) {
    if (!input.is(Operand::Kind::Address) || !input.parts[0].is(Operand::Kind::Variable))
      return input.is(Operand::Kind::Variable) || input.is(Operand::Kind::Function);
    const size_t position = llvm::find(parameters, input.parts[0].index) - parameters.begin();
    const auto isLoaded = [&](const Relocation& pointer) { return pointer.offset == input.bits; };
    return position < parameters.size() &&
           (launch.arguments[position].isBuffer ||
            llvm::any_of(launch.arguments[position].pointers, isLoaded));
  };
  return line->opcode == "cvta" || llvm::any_of(line.inputs(), givesAddress);
}

/// From an instruction to the end of its block, a register may hold an address.
struct Stretch {
  uint32_t reg, block, begin;
};

}  // namespace

std::vector<bool> findAddresses(const Dataflow& kernel, const Launch& launch) {
  const Flow& flow = kernel.flow();
  std::vector<bool> found(kernel.function().instructions.size());
  std::vector<Stretch> pending;
  const auto mark = [&](Line line) {
    if (found[line.index])
      return;
    for (const uint32_t reg : line.results()) {
      if (!line.reg(reg).type.isPredicate()) {
        found[line.index] = true;
        pending.push_back({reg, flow.blockOf(line.index), line.index + 1});
      }
    }
  };
  for (const Line line : linesOf(kernel))
    if (startsAddress(line, launch))
      mark(line);

  llvm::DenseSet<std::pair<uint32_t, uint32_t>> entered;
  while (!pending.empty()) {
    const auto [reg, block, begin] = pending.back();
    pending.pop_back();
    const std::span writers = kernel.writers(reg), readers = kernel.readers(reg);
    // With one writer, as most compilers have it, every reader sees the address.
    const bool alone = writers.size() == 1;
    const uint32_t end = alone ? found.size() : flow.blocks()[block].end;
    const auto killer = std::find_if(llvm::lower_bound(writers, begin), writers.end(), [&](auto i) {
      return i >= end || kernel.effects(i).overwrites;
    });
    const bool survives = killer == writers.end() || *killer >= end;
    for (const uint32_t reader :
         llvm::make_range(llvm::lower_bound(readers, alone ? 0 : begin),
                          llvm::lower_bound(readers, survives ? end : *killer + 1)))
      if (kernel.effects(reader).role == Role::Compute)
        mark({kernel, reader});
    if (alone || !survives)
      continue;
    for (const uint32_t next : flow.blocks()[block].successors)
      if (next != flow.exit() && entered.insert({reg, next}).second)
        pending.push_back({reg, next, flow.blocks()[next].begin});
  }
  return found;
}

}  // namespace gpu_reduce::ptx
