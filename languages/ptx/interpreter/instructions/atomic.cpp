// Atomic operations.
#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// Inputs: the address, `width` operands, and for `cas` the new value.
struct Atomic {
  AccessMode mode;
  Type type;
  unsigned width = 1;
  AtomicUpdate inGlobal, inShared;
  std::string_view operation;
  bool exchanges = false;
};

/// The uninitialised bits of the result. A known operand of `and` or `or` may settle a bit alone.
uint64_t spoiledBits(const Atomic& atomic, const Datum& old, const Datum& b, const Datum& c) {
  const uint64_t width = lowBits(atomic.type.bits);
  const uint64_t any = (old.undefined | b.undefined | c.undefined) & width;
  if (any == 0 || (atomic.operation != "and" && atomic.operation != "or"))
    return any != 0 ? width : 0;
  const auto settling = [&](const Datum& datum) {
    return (atomic.operation == "or" ? datum.bits : ~datum.bits) & ~datum.undefined;
  };
  return any & ~settling(old) & ~settling(b);
}

Datum updated(const Atomic& atomic, Space space, const Datum& old, const Datum& b, const Datum& c) {
  if (atomic.exchanges)
    return b;
  const Datum& culprit = old.undefined != 0 ? old : b.undefined != 0 ? b : c;
  const uint64_t width = lowBits(atomic.type.bits);
  const AtomicUpdate& update = space == Space::Shared ? atomic.inShared : atomic.inGlobal;
  return {update(old.bits, b.bits & width, c.bits & width), spoiledBits(atomic, old, b, c),
          old.unspecified || b.unspecified || c.unspecified, culprit.origin};
}

/// Whether the two leave the same in memory in either order, rounding aside.
bool commutes(const Atomic& atomic, const Instruction& rival) {
  const bool adds = atomic.operation == "add" || atomic.operation == "inc";
  return !atomic.exchanges && !atomic.mode.compares && rival.opcode != "st" &&
         (rival.has(atomic.operation) || (adds && (rival.has("add") || rival.has("inc"))));
}

/// For `atom.cas.b128`, whose two halves are compared together.
void compareWide(const Context& context, Access& access, const Place& start) {
  const unsigned lane = start.lane;
  const Datum old[] = {access.peek(start, 8), access.peek(start + 8, 8)};
  bool isEqual = true;
  for (const unsigned half : {0, 1}) {
    if (old[half].undefined != 0)
      uninitialised(context, lane, "a comparand", old[half].origin);
    isEqual &= old[half].bits == context.definedInput(1 + half, "a comparand").lanes[lane];
  }
  for (const unsigned half : {0, 1}) {
    access.store(start + 8 * half, 8, isEqual ? context.input(3 + half).get(lane) : old[half]);
    context.machine.outputs[half].set(
        lane, {old[half].bits, 0, old[half].unspecified || context.step.contended});
  }
}

void runLane(const Context& context, const Atomic& atomic, Access& access, const Value& addresses,
             unsigned lane) {
  const unsigned size = atomic.type.bytes();
  const bool wanders = hasLane(addresses.unspecified, lane);
  const Place start = access.locate(lane, addresses.lanes[lane]);
  if (atomic.mode.compares && atomic.width == 2)
    return compareWide(context, access, start);
  for (unsigned element = 0; element < atomic.width; ++element) {
    const Place place = start + element * size;
    Datum old = access.peek(place, size);
    Datum result = updated(atomic, place.space, old, context.input(1 + element).get(lane),
                           atomic.mode.compares ? context.input(2).get(lane) : Datum{});
    result.unspecified |= wanders;
    const Instruction* rival = access.update(place, size, result);
    if (rival && !commutes(atomic, *rival)) {
      result.unspecified = true;
      place.storage->store(place.offset, size, result);
    }
    old.unspecified |= wanders || context.step.contended;
    if (!context.step.outputs.empty())
      context.machine.outputs[element].set(lane, old);
  }
}

void run(const Context& context, const Atomic& atomic) {
  const Value& addresses = context.definedInput(0, "an address");
  for (size_t element = 0; element < context.step.outputs.size(); ++element)
    context.output(element);
  Access access(context, atomic.mode);
  for (unsigned position = 0; position < kWarpSize; ++position) {
    const unsigned lane = scheduled(position, kWarpSize, context.machine.options.variant);
    if (hasLane(context.mask, lane))
      runLane(context, atomic, access, addresses, lane);
  }
  for (size_t element = 0; element < context.step.outputs.size(); ++element)
    context.write(element, context.machine.outputs[element]);
}

}  // namespace

Behaviour decodeAtomic(Decoder& decoder) {
  if (decoder.take("async"))
    return decodeAsyncStore(decoder);
  Atomic atomic;
  std::tie(atomic.type, atomic.width) = decoder.takeElements();
  AccessMode& mode = atomic.mode;
  mode = {decoder.takeSpace(), atomic.width * atomic.type.bytes(), true,
          decoder.takeScope().value_or(Scope::Device), true};
  const bool both = decoder.take("acq_rel");
  mode.acquires = both || decoder.take("acquire");
  mode.releases = both || decoder.take("release");
  decoder.takeAny({"relaxed", "noftz"});
  for (const char* name : {"add", "inc", "dec", "min", "max", "and", "or", "xor", "exch", "cas"})
    if (atomic.operation.empty() && decoder.take(name))
      atomic.operation = name;
  atomic.exchanges = atomic.operation == "exch";
  atomic.mode.compares = atomic.operation == "cas";
  const std::optional<AtomicUpdate> update = decodeAtomicUpdate(decoder.instruction, Space::Global);
  decoder.require(update && atomic.type.bits >= 16 &&
                  (!mode.compares || atomic.width == 1 || decoder.instruction.has("b128")));
  atomic.inGlobal = *update;
  atomic.inShared = *decodeAtomicUpdate(decoder.instruction, Space::Shared);

  size_t next = 0;
  if (decoder.instruction.opcode == "atom")
    decoder.outputs(decoder.operand(next++), atomic.width);
  decoder.address(decoder.operand(next++), mode.space);
  decoder.inputs(decoder.operand(next++), atomic.type, atomic.width);
  if (atomic.mode.compares)
    decoder.inputs(decoder.operand(next++), atomic.type, atomic.width);
  decoder.requireOperands(next + (decoder.take("L2::cache_hint") ? 1 : 0));
  return [atomic = std::move(atomic)](const Context& context) { run(context, atomic); };
}

}  // namespace gpu_reduce::ptx::interpreter
