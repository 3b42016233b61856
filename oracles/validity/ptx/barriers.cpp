#include "oracles/validity/ptx/barriers.h"

#include <bit>

#include "oracles/validity/ptx/checked_build.h"

namespace gpu_reduce {
namespace {

std::string coordinates(const Dim3& point) {
  return fmt::format("({},{},{})", point.x, point.y, point.z);
}

}  // namespace

BarrierWatch::Block& BarrierWatch::blockOf(uint64_t index) {
  // Blocks start in order, and only few run at a time.
  constexpr size_t kBlocksKept = 256;
  if (!blocks_.contains(index) && blocks_.size() == kBlocksKept)
    blocks_.erase(blocks_.begin());
  Block& block = blocks_[index];
  block.threads.resize(launch_.block.volume());
  return block;
}

void BarrierWatch::reached(const ptx::Instruction& instruction, ptx::Lanes lanes,
                           ptx::LaneMask enabled) {
  const cxx::Mark* mark = build_.markAt(instruction.line);
  const bool isBarrier = mark && mark->kind == cxx::Mark::Kind::Barrier;
  const bool isCall = instruction.opcode == "call";
  if (finding_ || (!isBarrier && !isCall && instruction.opcode != "ret"))
    return;
  // No `ret` is seen of a function that the interpreter provides, such as vprintf.
  const auto isBuiltIn = [&](const ptx::Operand& operand) {
    return operand.is(ptx::Operand::Kind::Function) &&
           !build_.module().functions[operand.index].isDefined;
  };
  if (isCall && std::ranges::any_of(instruction.operands, isBuiltIn))
    return;

  Block& block = blockOf(lanes.block);
  for (; enabled != 0; enabled &= enabled - 1) {
    const uint32_t thread = lanes.firstThread + std::countr_zero(enabled);
    Calls& calls = block.threads[thread].calls;
    if (isBarrier)
      arrive(instruction, lanes.block, thread);
    else if (isCall)
      calls.push_back(&instruction);
    else if (!calls.empty())
      calls.pop_back();
  }
}

std::string BarrierWatch::describe(uint32_t thread, const Calls& way) const {
  std::string text = fmt::format("thread {} waits at {}", coordinates(launch_.block.point(thread)),
                                 build_.nameOf(way.back()->source));
  for (auto call = way.rbegin() + 1; call != way.rend(); ++call)
    text += " called from " + build_.nameOf((*call)->source);
  return text;
}

void BarrierWatch::arrive(const ptx::Instruction& barrier, uint64_t blockIndex,
                          uint32_t threadIndex) {
  Block& block = blockOf(blockIndex);
  Thread& thread = block.threads[threadIndex];
  Calls way = thread.calls;
  way.push_back(&barrier);
  if (++thread.barriers > block.barriers) {
    block.barriers = thread.barriers;
    block.leader = threadIndex;
    block.way = std::move(way);
  } else if (way != block.way && !finding_) {
    const char* reason = &barrier == block.way.back()
                             ? "A barrier in a function is one barrier for each call, and inlining "
                               "makes it so. Call the function where all threads do"
                             : "All threads of a block must come to the same barrier. Move it to "
                               "where they all pass";
    finding_ = ptx::Diagnosis{
        "divergent-barrier",
        fmt::format("{}: divergent-barrier: in block {}, {}, but {}. {}.",
                    build_.nameOf(barrier.source), coordinates(launch_.grid.point(blockIndex)),
                    describe(block.leader, block.way), describe(threadIndex, way), reason),
        barrier.line, barrier.source};
  }
}

}  // namespace gpu_reduce
