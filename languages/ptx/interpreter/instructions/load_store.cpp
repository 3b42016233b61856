// Loads and stores, and the hints about caches that go with them.
#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

struct Transfer {
  AccessMode mode;
  Type type;
  unsigned width = 1;  ///< Of the vector.
  /// A bit for each byte. The others are only there because a compiler has widened a load.
  uint32_t usedBytes = ~uint32_t{0};
};

Transfer decodeTransfer(Decoder& decoder, bool writes) {
  Transfer transfer;
  std::tie(transfer.type, transfer.width) = decoder.takeElements();
  decoder.require(transfer.type.bits >= 8);
  AccessMode& mode = transfer.mode;
  mode = {decoder.takeSpace(), transfer.width * transfer.type.bytes(), writes};
  mode.acquires = !writes && decoder.take("acquire");
  mode.releases = writes && decoder.take("release");
  mode.isVolatile = decoder.take("volatile");
  mode.isInvariant = !writes && (decoder.take("nc") || decoder.instruction.opcode == "ldu");
  if (mode.acquires || mode.releases || mode.isVolatile || decoder.take("relaxed"))
    mode.scope = decoder.takeScope().value_or(Scope::Device);

  decoder.requireOperands(decoder.take("L2::cache_hint") ? 3 : 2);
  if (!decoder.allTaken())
    decoder.takeAny({"weak",
                     "mmio",
                     "ca",
                     "cg",
                     "cs",
                     "lu",
                     "cv",
                     "wb",
                     "wt",
                     "L1::evict_normal",
                     "L1::evict_unchanged",
                     "L1::evict_first",
                     "L1::evict_last",
                     "L1::no_allocate",
                     "L2::evict_normal",
                     "L2::evict_first",
                     "L2::evict_last",
                     "L2::64B",
                     "L2::128B",
                     "L2::256B"});
  return transfer;
}

/// `used` has a bit for each byte. What is not used is not read, and stays uninitialised.
Datum loadPart(Access& access, const Place& place, unsigned size, uint32_t used) {
  Datum whole{.undefined = lowBits(8 * size)};
  for (const unsigned byte : EachLane(used & lowBits(size))) {
    const Datum part = access.load(place + byte, 1);
    whole.bits |= part.bits << 8 * byte;
    whole.undefined ^= (part.undefined ^ 0xff) << 8 * byte;
    whole.unspecified |= part.unspecified;
    whole.origin = part.origin ? part.origin : whole.origin;
  }
  return whole;
}

/// Without the elements of a vector that go to registers that nothing reads.
uint32_t bytesUsedBy(const Decoder& decoder, const Transfer& transfer) {
  const unsigned size = transfer.type.bytes();
  uint32_t used = decoder.instruction.usedBytes & lowBits(transfer.mode.size);
  const std::vector<Operand>& targets = decoder.operand(0).parts;
  for (size_t element = 0; transfer.width > 1 && element < targets.size(); ++element)
    if (targets[element].is(Operand::Kind::Register) &&
        !decoder.routine.isRead(targets[element].index))
      used &= ~(lowBits(size) << element * size);
  return used;
}

void load(const Context& context, const Transfer& transfer) {
  const Value& addresses = context.definedInput(0, "an address");
  const unsigned size = transfer.type.bytes();
  for (unsigned element = 0; element < transfer.width; ++element)
    context.output(element);

  Access access(context, transfer.mode);
  const uint32_t extent = std::max<uint32_t>(std::bit_width(transfer.usedBytes), 1);
  for (const unsigned lane : EachLane(context.mask)) {
    const Place place = access.locate(lane, addresses.lanes[lane], extent);
    for (unsigned element = 0; element < transfer.width; ++element) {
      const Target& target = context.step.outputs[element];
      if (target.index == Target::kSink)
        continue;
      const uint32_t used = transfer.usedBytes >> element * size & lowBits(size);
      Datum datum = used == lowBits(size) ? access.load(place + element * size, size)
                                          : loadPart(access, place + element * size, size, used);
      if (transfer.type.kind == Type::Kind::Signed) {
        datum.bits = signExtended(datum.bits, transfer.type.bits);
        datum.undefined = signExtended(datum.undefined, transfer.type.bits);
      }
      datum.bits &= lowBits(target.bits);
      datum.unspecified |= hasLane(addresses.unspecified, lane);
      context.machine.outputs[element].set(lane, datum);
    }
  }
  for (unsigned element = 0; element < transfer.width; ++element)
    context.write(element, context.machine.outputs[element]);
}

void store(const Context& context, const Transfer& transfer) {
  const Value& addresses = context.definedInput(0, "an address");
  const unsigned size = transfer.type.bytes();
  std::array<const Value*, 8> elements{};
  for (unsigned element = 0; element < transfer.width; ++element)
    elements[element] = &context.input(1 + element);

  Access access(context, transfer.mode);
  for (const unsigned lane : EachLane(context.mask)) {
    const Place place = access.locate(lane, addresses.lanes[lane]);
    for (unsigned element = 0; element < transfer.width; ++element) {
      Datum datum = elements[element]->get(lane);
      datum.unspecified |= hasLane(addresses.unspecified, lane);
      datum.origin = datum.origin ? datum.origin : context.step.instruction;
      access.store(place + element * size, size, datum);
    }
  }
}

}  // namespace

Behaviour decodeLoad(Decoder& decoder) {
  Transfer transfer = decodeTransfer(decoder, false);
  transfer.usedBytes = bytesUsedBy(decoder, transfer);
  decoder.outputs(decoder.operand(0), transfer.width);
  decoder.address(decoder.operand(1), transfer.mode.space);
  return [transfer, isUniform = decoder.instruction.opcode == "ldu"](const Context& context) {
    if (isUniform)
      requireUniform(context);
    load(context, transfer);
  };
}

Behaviour decodeStore(Decoder& decoder) {
  if (decoder.take("async"))
    return decodeAsyncStore(decoder);
  const Transfer transfer = decodeTransfer(decoder, true);
  decoder.address(decoder.operand(0), transfer.mode.space);
  decoder.inputs(decoder.operand(1), transfer.type, transfer.width);
  return [transfer](const Context& context) { store(context, transfer); };
}

}  // namespace gpu_reduce::ptx::interpreter
