// cp.async. The bytes move at once, but nobody may touch them until their thread has waited.
#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/families.h"
#include "languages/ptx/interpreter/instructions/groups.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

constexpr unsigned kPieceSize = 4;

/// Input 2 is how many bytes to read, or whether to read none.
void copy(const Context& context, uint32_t size, bool byPredicate) {
  const Value& targets = context.definedInput(0, "an address");
  const Value& amounts = context.definedInput(2, "the size of a copy");
  const Value& sources = context.input(1);
  Access reads(context, {Space::Global, size});
  Access writes(context, {.space = Space::Shared,
                          .size = size,
                          .writes = true,
                          .agent = agentOf(context.warp, Agent::Kind::Copies)});
  for (const unsigned lane : EachLane(context.mask)) {
    const uint64_t bytes = !byPredicate ? amounts.lanes[lane] : amounts.lanes[lane] != 0 ? 0 : size;
    if (bytes > size)
      undefined(context, lane, "async-copy",
                fmt::format("reads {} bytes for a copy of {}", bytes, size));
    if (bytes != 0 && hasLane(sources.undefined, lane))
      uninitialised(context, lane, "an address", sources.origin);
    const Place source = bytes != 0 ? reads.locate(lane, sources.lanes[lane], bytes) : Place{};
    const Place target = writes.locate(lane, targets.lanes[lane]);
    for (uint64_t at = 0; at < size; at += kPieceSize) {
      Datum word = reads.loadPadded(source + at, kPieceSize, bytes - std::min(at, bytes));
      word.unspecified |= hasLane(sources.unspecified | targets.unspecified, lane);
      writes.store(target + at, kPieceSize, word);
    }
  }
}

Behaviour decodeCopy(Decoder& decoder) {
  decoder.require(decoder.takeOne({"ca", "cg"}) && decoder.takeOne({"shared", "shared::cta"}) &&
                  decoder.take("global"));
  decoder.takeAny({"L2::64B", "L2::128B", "L2::256B"});
  const size_t operands = decoder.operandCount() - (decoder.take("L2::cache_hint") ? 1 : 0);
  const uint64_t size = decoder.constant(2);
  decoder.require(operands <= 4 && (size == 4 || size == 8 || size == 16));
  decoder.address(decoder.operand(0), Space::Shared);
  decoder.address(decoder.operand(1), Space::Global);
  const Operand& amount = decoder.operand(operands == 4 ? 3 : 2);
  const bool byPredicate = amount.is(Operand::Kind::Register) &&
                           decoder.routine.function().registers[amount.index].type.isPredicate();
  decoder.input(amount, byPredicate ? kPredicate : kWord);
  return [size, byPredicate](const Context& context) { copy(context, size, byPredicate); };
}

}  // namespace

Behaviour decodeAsyncCopy(Decoder& decoder) {
  constexpr Agent::Kind kKind = Agent::Kind::Copies;
  decoder.require(decoder.take("async"));
  if (decoder.take("bulk"))
    return decodeBulkCopy(decoder);
  if (decoder.take("mbarrier"))
    return decodeAsyncArrive(decoder);
  if (decoder.take("wait_all"))
    return [](const Context& context) { awaitAll(context, kKind); };
  if (Behaviour grouping = decodeGrouping(decoder, kKind))
    return grouping;
  return decodeCopy(decoder);
}

}  // namespace gpu_reduce::ptx::interpreter
