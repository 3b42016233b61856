// cp.async. The bytes move at once, but stay marked as in flight until their thread waits for them.
#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

constexpr unsigned kPieceSize = 4;
constexpr size_t kMostCopies = 1 << 14;

/// The word at `source`, of which only the first `bytes` are read, and the rest are zeros.
Datum loadPadded(Access& access, const Place& source, uint64_t bytes) {
  if (bytes >= kPieceSize)
    return access.load(source, kPieceSize);
  Datum word;
  for (unsigned byte = 0; byte < bytes; ++byte) {
    const Datum part = access.load(source + byte, 1);
    word = {word.bits | part.bits << (8 * byte), word.undefined | part.undefined << (8 * byte),
            word.unspecified || part.unspecified, part.origin ? part.origin : word.origin};
  }
  return word;
}

/// Input 2 is how many bytes to read, or whether to read none.
void copy(const Context& context, uint32_t size, bool byPredicate) {
  const Value& targets = context.definedInput(0, "an address");
  const Value& amounts = context.definedInput(2, "the size of a copy");
  const Value& sources = context.input(1);
  Access reads(context, {Space::Global, size});
  Access writes(context, {.space = Space::Shared, .size = size, .writes = true, .inFlight = true});
  context.warp.copies.resize(kWarpSize);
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
      Datum word = at < bytes ? loadPadded(reads, source + at, bytes - at) : Datum{};
      word.unspecified |= hasLane(sources.unspecified | targets.unspecified, lane);
      writes.store(target + at, kPieceSize, word);
    }
    context.warp.copies[lane].push_back({target.offset, size});
    if (context.warp.copies[lane].size() > kMostCopies)
      stopAt(context.machine, context.instruction(), Execution::Status::OutOfSteps, "out-of-steps",
             "more copies are in flight than the interpreter follows");
  }
}

void commit(const Context& context) {
  if (!context.warp.copies.empty())
    for (const unsigned lane : EachLane(context.mask))
      for (AsyncCopy& copy : context.warp.copies[lane])
        ++copy.age;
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

void landCopies(const Context& context, std::optional<uint32_t> groupsLeft) {
  if (context.warp.copies.empty())
    return;
  Races& races = context.machine.races;
  const AccessId first = races.begin(context.warp, context.step, {.writes = true});
  const auto isDue = [&](const AsyncCopy& copy) { return !groupsLeft || copy.age > *groupsLeft; };
  for (const unsigned lane : EachLane(context.mask)) {
    for (const AsyncCopy& copy : context.warp.copies[lane])
      if (isDue(copy))
        races.land(first + lane, context.block().shared.pageAt(copy.offset),
                   copy.offset % Page::kSize, copy.size);
    std::erase_if(context.warp.copies[lane], isDue);
  }
}

Behaviour decodeAsyncCopy(Decoder& decoder) {
  decoder.require(decoder.take("async") && !decoder.instruction.has("bulk"));
  if (decoder.take("mbarrier"))
    return decodeAsyncArrive(decoder);
  if (decoder.take("commit_group"))
    return commit;
  if (decoder.take("wait_all"))
    return [](const Context& context) { landCopies(context, std::nullopt); };
  if (decoder.take("wait_group"))
    return [left = decoder.constant(0)](const Context& context) { landCopies(context, left); };
  return decodeCopy(decoder);
}

}  // namespace gpu_reduce::ptx::interpreter
