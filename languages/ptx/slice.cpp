#include "languages/ptx/slice.h"

#include <llvm/ADT/STLExtras.h>

namespace gpu_reduce::ptx {

Slice::Slice(const Dataflow& dataflow, llvm::DenseSet<uint32_t> pureCalls)
    : dataflow_(dataflow),
      walk_(dataflow),
      pureCalls_(std::move(pureCalls)),
      members_(dataflow.function().instructions.size()),
      blocksSeen_(dataflow.flow().blocks().size()) {
  for (uint32_t i = 0; i < members_.size(); ++i) {
    const Instruction& instruction = dataflow.function().instructions[i];
    const Effects& effects = dataflow.effects(i);
    const bool passes = effects.role == Role::Store && instruction.space() == Space::Param;
    const bool returns = effects.role == Role::Call && effects.hasResult;
    if ((!passes && !returns) || instruction.operands.empty())
      continue;
    forEachPart(instruction.operands[0], [&](const Operand& part) {
      if (part.is(Operand::Kind::Variable))
        parameterWriters_.emplace(part.index, i);
    });
  }
}

void Slice::include(uint32_t instruction) {
  const Flow& flow = dataflow_.flow();
  if (members_[instruction] || !flow.blocks()[flow.blockOf(instruction)].reachable)
    return;
  members_[instruction] = true;
  pending_.push_back(instruction);
}

void Slice::includeStoresTo(Space space) {
  if (llvm::is_contained(spacesSeen_, space))
    return;
  spacesSeen_.push_back(space);
  for (uint32_t i = 0; i < members_.size(); ++i) {
    const Role role = dataflow_.effects(i).role;
    const bool callWrites = role == Role::Call && !pureCalls_.contains(i);
    if (role != Role::Store && role != Role::Atomic && role != Role::Unknown && !callWrites)
      continue;
    const Space target = dataflow_.function().instructions[i].space();
    if (target != Space::Param &&
        (target == space || target == Space::Generic || space == Space::Generic))
      include(i);
  }
}

void Slice::includeStoresToParameters(const Instruction& reader) {
  forEachOperand(reader, [&](const Operand& part) {
    if (part.is(Operand::Kind::Variable))
      for (const auto& [variable, writer] :
           llvm::make_range(parameterWriters_.equal_range(part.index)))
        include(writer);
  });
}

void Slice::add(uint32_t root) {
  const Flow& flow = dataflow_.flow();
  for (include(root); !pending_.empty();) {
    const uint32_t index = pending_.back();
    pending_.pop_back();
    const Instruction& instruction = dataflow_.function().instructions[index];
    const Effects& effects = dataflow_.effects(index);

    for (const uint32_t reg : effects.reads)
      walk_.definitions(reg, index, [&](uint32_t writer) { include(writer); });

    if (const uint32_t block = flow.blockOf(index); !blocksSeen_[block]) {
      blocksSeen_[block] = true;
      for (const uint32_t controller : flow.blocks()[block].controllers)
        include(flow.blocks()[controller].end - 1);
    }

    const bool loads = effects.role == Role::Load || effects.role == Role::Atomic;
    const bool opaque = effects.role == Role::Call || effects.role == Role::Unknown;
    if (loads || opaque)
      includeStoresToParameters(instruction);
    if (opaque)
      includeStoresTo(Space::Generic);
    else if (loads && instruction.space() != Space::Param && instruction.space() != Space::Const)
      includeStoresTo(instruction.space());
  }
}

}  // namespace gpu_reduce::ptx
