// Memory that a function takes from its stack as it runs.
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// More than any GPU gives a thread.
constexpr uint64_t kLargestObject = 1 << 24;
constexpr uint64_t kGap = 0x1'0000;

void growStack(const Context& context) {
  const Value& sizes = context.definedInput(0, "a size");
  Value& result = context.output(0);
  for (LaneMask rest = context.mask; rest != 0;) {
    const LaneMask group = sizes.firstGroup(rest);
    const uint64_t size = sizes.lanes[firstLane(group)];
    const std::optional<uint64_t> base =
        size > kLargestObject ? std::nullopt
                              : context.warp.reserveStack(&context.frame(), size + kGap);
    if (!base)
      undefined(context, firstLane(group), "stack-overflow",
                fmt::format("takes {} more bytes of stack", size));
    context.frame().objects.push_back(
        {{.kind = Allocation::Kind::Alloca, .base = *base, .size = size},
         Storage(alignUp(size, sizeof(uint64_t)) * kWarpSize),
         group});
    for (const unsigned lane : EachLane(group))
      result.lanes[lane] = *base;
    rest &= ~group;
  }
  context.write(0, result);
}

// A saved stack is the address of the lane's latest object, or else that of its frame.
void save(const Context& context) {
  Value& result = context.output(0);
  result.lanes.fill(context.frame().base);
  for (const StackObject& object : context.frame().objects)
    for (const unsigned lane : EachLane(object.lanes))
      result.lanes[lane] = object.allocation.base + 1;
  context.write(0, result);
}

void restore(const Context& context) {
  const Value& saved = context.definedInput(0, "a stack pointer");
  std::list<StackObject>& objects = context.frame().objects;
  for (const unsigned lane : EachLane(context.mask))
    for (auto object = objects.rbegin();
         object != objects.rend() && object->allocation.base + 1 != saved.lanes[lane]; ++object)
      object->lanes &= ~laneBit(lane);
  objects.remove_if([](const StackObject& object) { return object.lanes == 0; });
}

}  // namespace

Behaviour decodeAlloca(Decoder& decoder) {
  decoder.take("local");
  decoder.require(decoder.operandCount() == 2 || decoder.constant(2) <= kGap);
  decoder.output(decoder.operand(0));
  decoder.input(decoder.operand(1), decoder.takeType());
  decoder.step.varies = true;
  return growStack;
}

Behaviour decodeStackSave(Decoder& decoder) {
  decoder.takeType();
  decoder.requireOperands(1);
  decoder.output(decoder.operand(0));
  decoder.step.varies = true;
  return save;
}

Behaviour decodeStackRestore(Decoder& decoder) {
  decoder.requireOperands(1);
  decoder.input(decoder.operand(0), decoder.takeType());
  return restore;
}

}  // namespace gpu_reduce::ptx::interpreter
