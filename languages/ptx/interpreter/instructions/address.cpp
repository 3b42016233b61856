// Between generic addresses and those of a state space.
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// A step that applies `function` to an address. Any undefined bit spoils its whole result.
template <typename Function>
Behaviour mapAddress(Decoder& decoder, Function function) {
  decoder.requireOperands(2);
  decoder.output(decoder.operand(0));
  decoder.input(decoder.operand(1), kDoubleWord);
  return [function](const Context& context) {
    const Value& address = context.input(0);
    Value& result = context.output(0);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      result.lanes[lane] = function(address.lanes[lane]);
    result.unspecified = address.unspecified;
    for (const unsigned lane : EachLane(address.undefined))
      result.spoil(lane, ~uint64_t{0}, address.origin);
    context.write(0, result);
  };
}

}  // namespace

Behaviour decodeConvertAddress(Decoder& decoder) {
  const Space space = decoder.takeSpace();
  decoder.require(space != Space::Generic && decoder.take("u64"));
  const uint64_t window = windowOf(space);
  if (decoder.take("to"))
    return mapAddress(decoder, [window](uint64_t generic) { return generic - window; });
  return mapAddress(decoder, [space](uint64_t address) { return genericAddress(space, address); });
}

Behaviour decodeIsSpace(Decoder& decoder) {
  const Space space = decoder.takeSpace();
  decoder.require(space != Space::Generic);
  const Memory* memory =
      decoder.instruction.has("shared::cluster") ? nullptr : &decoder.machine.memory;
  return mapAddress(decoder, [space, memory](uint64_t generic) {
    if (spaceOf(generic) == Space::Shared && memory && memory->rankIn(generic & lowBits(32)))
      return false;
    // The window of kernel parameters lies within that of global memory.
    return spaceOf(generic) == space ||
           (space == Space::Global && spaceOf(generic) == Space::Param);
  });
}

}  // namespace gpu_reduce::ptx::interpreter
