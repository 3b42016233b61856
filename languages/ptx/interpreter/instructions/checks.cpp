// Pseudo-instructions, by which a checked build of CUDA or IR asks what PTX cannot say. No
// assembler takes them.
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// The lanes in which the predicate is known to hold.
LaneMask lanesWhere(const Context& context) {
  const Value& condition = context.input(0);
  return condition.trueLanes(context.mask) & ~condition.undefined;
}

bool isPoison(const Value& value) { return value.origin && value.origin->opcode == "poison"; }

void freeze(const Context& context) {
  Value& result = context.output(0);
  const Value& input = context.input(0);
  for (const unsigned lane : EachLane(context.mask)) {
    const Datum datum = input.get(lane);
    const bool isArbitrary = datum.undefined != 0;
    result.set(lane, {datum.bits & ~datum.undefined, 0, datum.unspecified || isArbitrary});
    context.machine.hasArbitraryValues |= isArbitrary;
  }
  context.write(0, result);
}

void spread(const Context& context) {
  Value& result = context.output(0);
  result.assign(context.input(0), context.mask);
  if (const Value& operand = context.input(1); isPoison(operand))
    for (const unsigned lane : EachLane(operand.undefined & context.mask))
      result.spoil(lane, lowBits(context.step.outputs[0].bits), operand.origin);
  context.write(0, result);
}

}  // namespace

/// `check p` traps if p holds. Unlike a guard, p may be uninitialised.
Behaviour decodeCheck(Decoder& decoder) {
  decoder.input(decoder.operand(0), kPredicate);
  decoder.step.steers = true;
  return [](const Context& context) {
    if (const LaneMask lanes = lanesWhere(context))
      stopAt(context.machine, context.instruction(), Execution::Status::Trapped, "trap",
             context.threadName(firstLane(lanes)) + " traps");
  };
}

/// `tolerate p` notes an idiom if p holds, and `tolerate.unset x` if x is uninitialised.
Behaviour decodeTolerate(Decoder& decoder) {
  const bool asksForUnset = decoder.take("unset");
  decoder.input(decoder.operand(0), asksForUnset ? kDoubleWord : kPredicate);
  return [asksForUnset](const Context& context) {
    if ((asksForUnset ? context.input(0).undefined & context.mask : lanesWhere(context)) != 0)
      context.machine.tolerate(Idiom::Marked, context.instruction());
  };
}

/// `poison d` leaves d uninitialised, in a way that `spread` can tell.
Behaviour decodePoison(Decoder& decoder) {
  decoder.output(decoder.operand(0));
  return [](const Context& context) {
    Value& result = context.output(0);
    for (const unsigned lane : EachLane(context.mask))
      result.set(lane, {0, ~uint64_t{0}, false, &context.instruction()});
    context.write(0, result);
  };
}

/// `spread d, a, b` copies a, but gives poison if b is poison.
Behaviour decodeSpread(Decoder& decoder) {
  decoder.output(decoder.operand(0));
  decoder.input(decoder.operand(1), kDoubleWord);
  decoder.input(decoder.operand(2), kDoubleWord);
  return spread;
}

/// `freeze d, a` copies a, with any value in place of its uninitialised bits.
Behaviour decodeFreeze(Decoder& decoder) {
  decoder.output(decoder.operand(0));
  decoder.input(decoder.operand(1), kDoubleWord);
  return freeze;
}

}  // namespace gpu_reduce::ptx::interpreter
