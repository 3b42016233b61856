// `mov` to or from a whole vector register, or one of 128 bits. A frame keeps those in pieces.
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// How one side of the move is cut up.
struct Pieces {
  unsigned count, bits;
};

Pieces piecesOf(const Decoder& decoder, const Operand& operand, unsigned bits) {
  const unsigned count =
      operand.is(Operand::Kind::Vector) ? operand.parts.size() : decoder.piecesOf(operand);
  decoder.require(count > 0 && bits % count == 0 && bits / count <= 64);
  return {count, bits / count};
}

void move(const Context& context, Pieces from, Pieces to) {
  const unsigned step = std::min(from.bits, to.bits);
  for (unsigned index = 0; index < to.count; ++index) {
    Value& output = context.output(index);
    for (const unsigned lane : EachLane(context.mask)) {
      Datum whole;
      for (unsigned bit = 0; bit < to.bits; bit += step) {
        const unsigned at = index * to.bits + bit;
        const Datum part = context.input(at / from.bits).get(lane);
        whole.bits |= (part.bits >> at % from.bits & lowBits(step)) << bit;
        whole.undefined |= (part.undefined >> at % from.bits & lowBits(step)) << bit;
        whole.unspecified |= part.unspecified;
        whole.origin = part.undefined != 0 ? part.origin : whole.origin;
      }
      output.set(lane, whole);
    }
  }
  for (unsigned index = 0; index < to.count; ++index)
    context.write(index, context.machine.outputs[index]);
}

}  // namespace

Behaviour decodeMove(Decoder& decoder) {
  const auto isWide = [&](const Operand& operand) { return decoder.piecesOf(operand) > 1; };
  if (std::ranges::none_of(decoder.instruction.operands, isWide))
    return decodeCompute(decoder);
  decoder.requireOperands(2);
  const auto [type, width] = decoder.takeElements();
  const Pieces to = piecesOf(decoder, decoder.operand(0), width * type.bits),
               from = piecesOf(decoder, decoder.operand(1), width * type.bits);
  decoder.outputs(decoder.operand(0), to.count);
  decoder.inputs(decoder.operand(1), from.bits == type.bits ? type : kDoubleWord, from.count);
  return [from, to](const Context& context) { move(context, from, to); };
}

}  // namespace gpu_reduce::ptx::interpreter
