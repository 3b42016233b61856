// mbarrier objects. Their state lives in their eight bytes of shared memory, so that the usual
// checks find those that are uninitialised, raced on, or waited for in vain.
#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/families.h"
#include "languages/ptx/interpreter/instructions/groups.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

constexpr unsigned kSize = 8;
constexpr uint64_t kLargestCount = (1 << 20) - 1;
/// Whatever the instruction says: CUTLASS arrives at those of other blocks with the default, .cta.
constexpr Scope kScope = Scope::Cluster;

struct Mbarrier {
  uint64_t pending : 20;
  uint64_t expected : 20;
  int64_t transactions : 23;
  uint64_t parity : 1;
};

/// What an instruction does to the counts. Inputs: the address, and a count.
struct Update {
  int transactions = 0;  ///< The sign with which the count adds to them; 0 if it counts arrivals.
  bool arrives = false, drops = false, mayComplete = true;
};

AccessMode decodeMode(Decoder& decoder, size_t addressOperand) {
  const Space space = decoder.takeSpace();
  decoder.require(decoder.take("b64") && (space == Space::Generic || space == Space::Shared));
  decoder.takeScope();
  decoder.takeAny({"acquire", "release", "relaxed"});
  decoder.address(decoder.operand(addressOperand), space);
  return {space, kSize};
}

Mbarrier stateOf(const Context& context, unsigned lane, const Datum& datum) {
  if (datum.undefined != 0)
    uninitialised(context, lane, "an mbarrier", nullptr);
  return std::bit_cast<Mbarrier>(datum.bits);
}

Mbarrier updated(const Context& context, unsigned lane, Mbarrier state, Update update,
                 uint64_t count) {
  const uint64_t arrivals = !update.arrives ? 0 : update.transactions != 0 ? 1 : count;
  if (count > kLargestCount || arrivals > state.pending)
    undefined(context, lane, "bad-barrier",
              fmt::format("counts {} at an mbarrier that waits for {} more", count,
                          uint64_t{state.pending}));
  state.transactions += update.transactions * static_cast<int64_t>(count);
  state.pending -= arrivals;
  state.expected -= update.drops ? arrivals : 0;
  if (state.pending == 0 && state.transactions == 0) {
    if (!update.mayComplete)
      undefined(context, lane, "bad-barrier", "completes a phase with .noComplete");
    state.pending = state.expected;
    state.parity ^= 1;
  }
  return state;
}

AccessMode updating(Space space, bool releases) {
  return {space, kSize, true, kScope, true, false, releases};
}

Agent trackerOf(const Place& mbarrier) {
  return {Agent::Kind::Mbarrier, mbarrier.owner->index,
          static_cast<uint32_t>(mbarrier.offset / kSize)};
}

Place locateMbarrier(const Context& context, Access& access, unsigned lane, uint64_t address) {
  const Place place = access.locate(lane, address);
  if (!place.owner)
    undefined(context, lane, "bad-barrier", "uses an mbarrier outside shared memory");
  return place;
}

/// Returns the state before.
Mbarrier apply(const Context& context, Access& access, const Place& place, Update update,
               uint64_t count) {
  const Mbarrier old = stateOf(context, place.lane, access.peek(place, kSize));
  const Mbarrier next = updated(context, place.lane, old, update, count);
  access.update(place, kSize, {.bits = std::bit_cast<uint64_t>(next), .unspecified = true});
  const auto found = place.owner->signals.find(place.address);
  if (next.parity != old.parity && found != place.owner->signals.end()) {
    Signals& signals = found->second;
    signals.inLastPhase = std::exchange(signals.inThisPhase, false);
    if (signals.inLastPhase) {
      signals.completedAt = context.machine.races.tick();
      signals.completed.add(trackerOf(place).before(signals.completedAt));
    }
  }
  return old;
}

Behaviour updater(const AccessMode& plain, Update update, bool releases) {
  return [mode = updating(plain.space, releases), update](const Context& context) {
    const Value& addresses = context.definedInput(0, "an address");
    const Value& counts = context.definedInput(1, "a count");
    Value& tokens = context.output(0);
    Access access(context, mode);
    for (const unsigned lane : EachLane(context.mask)) {
      const Place place = locateMbarrier(context, access, lane, addresses.lanes[lane]);
      const Mbarrier old = apply(context, access, place, update, counts.lanes[lane]);
      tokens.set(lane, {.bits = std::bit_cast<uint64_t>(old), .unspecified = true});
    }
    context.write(0, tokens);
  };
}

Behaviour decodeInit(Decoder& decoder, bool invalidates) {
  AccessMode mode = decodeMode(decoder, 0);
  mode.writes = true;
  decoder.requireOperands(invalidates ? 1 : 2);
  decoder.step.inputs.push_back(invalidates ? Source{.bits = 1}
                                            : decoder.source(decoder.operand(1), kWord));
  return [mode, invalidates](const Context& context) {
    const Value& addresses = context.definedInput(0, "an address");
    const Value& counts = context.definedInput(1, "a count");
    Access access(context, mode);
    for (const unsigned lane : EachLane(context.mask)) {
      const uint64_t count = counts.lanes[lane];
      if (count == 0 || count > kLargestCount)
        undefined(context, lane, "bad-barrier", fmt::format("makes an mbarrier for {}", count));
      const auto bits = std::bit_cast<uint64_t>(Mbarrier{count, count, 0, 0});
      const Place place = locateMbarrier(context, access, lane, addresses.lanes[lane]);
      access.store(place, kSize, {bits, invalidates ? ~uint64_t{0} : 0, true});
      place.owner->signals.erase(place.address);
    }
  };
}

Behaviour decodeArrive(Decoder& decoder, bool drops) {
  const Update update{decoder.take("expect_tx") ? 1 : 0, true, drops, !decoder.take("noComplete")};
  const AccessMode mode = decodeMode(decoder, 1);
  decoder.require(decoder.operandCount() <= 3);
  decoder.output(decoder.operand(0));
  decoder.step.inputs.push_back(
      decoder.operandCount() == 3 ? decoder.source(decoder.operand(2), kWord) : Source{.bits = 1});
  return updater(mode, update, !decoder.instruction.has("relaxed"));
}

Behaviour decodeTransactions(Decoder& decoder, int sign) {
  const AccessMode mode = decodeMode(decoder, 0);
  decoder.requireOperands(2);
  decoder.input(decoder.operand(1), kWord);
  decoder.step.outputs.emplace_back();
  return updater(mode, {.transactions = sign}, false);
}

/// For a lane that finds a phase complete. Its asynchronous operations may take any time, so each
/// test fails once: only a loop waits for them.
bool seesSignals(const Context& context, const Place& place) {
  const auto found = place.owner->signals.find(place.address);
  if (found == place.owner->signals.end() || found->second.completedAt == 0)
    return true;
  const Signals& signals = found->second;
  const bool isNews =
      signals.inLastPhase &&
      !Races::hasAwaited(context.warp, place.lane, trackerOf(place), signals.completedAt);
  if (isNews)
    context.warp.putOff[&context.step] ^= laneBit(place.lane);
  if (isNews && hasLane(context.warp.putOff[&context.step], place.lane)) {
    context.machine.markOpen(context.instruction());
    context.machine.loops.reset();
    return false;
  }
  context.machine.races.noteAwaited(trackerOf(place), signals.completedAt);
  context.machine.races.acquire(context.warp, laneBit(place.lane), signals.completed);
  return true;
}

Behaviour decodeWait(Decoder& decoder, bool suspends) {
  const bool byParity = decoder.take("parity");
  AccessMode mode = decodeMode(decoder, 1);
  mode.scope = kScope;
  mode.acquires = !decoder.instruction.has("relaxed");
  decoder.require(decoder.operandCount() <= (suspends ? 4 : 3));
  decoder.output(decoder.operand(0));
  decoder.input(decoder.operand(2), kDoubleWord);
  return [mode, byParity](const Context& context) {
    const Value& addresses = context.definedInput(0, "an address");
    const Value& phases = context.definedInput(1, "the phase of an mbarrier");
    Value& done = context.output(0);
    Access access(context, mode);
    for (const unsigned lane : EachLane(context.mask)) {
      const Place place = locateMbarrier(context, access, lane, addresses.lanes[lane]);
      const uint64_t phase = phases.lanes[lane];
      const uint64_t parity = byParity ? phase & 1 : std::bit_cast<Mbarrier>(phase).parity;
      const bool isOver = stateOf(context, lane, access.load(place, kSize)).parity != parity;
      done.lanes[lane] = isOver && seesSignals(context, place);
      done.unspecified |= isOver && done.lanes[lane] == 0 ? laneBit(lane) : 0;
    }
    done.unspecified |= context.step.contended ? kAllLanes : 0;
    context.write(0, done);
  };
}

Behaviour decodePendingCount(Decoder& decoder) {
  decoder.require(decoder.take("b64"));
  decoder.requireOperands(2);
  decoder.output(decoder.operand(0));
  decoder.input(decoder.operand(1), kDoubleWord);
  return [](const Context& context) {
    const Value& tokens = context.definedInput(0, "the state of an mbarrier");
    Value& counts = context.output(0);
    for (const unsigned lane : EachLane(context.mask))
      counts.lanes[lane] = std::bit_cast<Mbarrier>(tokens.lanes[lane]).pending;
    counts.unspecified = tokens.unspecified;
    context.write(0, counts);
  };
}

}  // namespace

Behaviour decodeMemoryBarrier(Decoder& decoder) {
  if (const std::optional<size_t> found = decoder.takeOne({"init", "inval"}))
    return decodeInit(decoder, *found == 1);
  if (const std::optional<size_t> found = decoder.takeOne({"arrive", "arrive_drop"}))
    return decodeArrive(decoder, *found == 1);
  if (const std::optional<size_t> found = decoder.takeOne({"expect_tx", "complete_tx"}))
    return decodeTransactions(decoder, *found == 0 ? 1 : -1);
  if (const std::optional<size_t> found = decoder.takeOne({"test_wait", "try_wait"}))
    return decodeWait(decoder, *found == 1);
  decoder.require(decoder.take("pending_count"));
  return decodePendingCount(decoder);
}

void runTracked(const Context& context, unsigned lane, uint64_t mbarrier,
                const std::function<uint64_t(Agent)>& operation) {
  Access access(context, updating(Space::Generic, true));
  const Place place = locateMbarrier(context, access, lane, mbarrier);
  const uint64_t bytes = operation(trackerOf(place));
  place.owner->signals[place.address].inThisPhase = true;
  apply(context, access, place, {.transactions = -1}, bytes);
}

// The copies complete at once, so without .noinc the count goes up and straight down again.
Behaviour decodeAsyncArrive(Decoder& decoder) {
  decoder.require(decoder.take("arrive"));
  decoder.requireOperands(1);
  const AccessMode mode = decodeMode(decoder, 0);
  decoder.step.inputs.push_back({.bits = decoder.take("noinc") ? 1U : 0U});
  decoder.step.outputs.emplace_back();
  return [arrive = updater(mode, {.arrives = true}, true)](const Context& context) {
    awaitAll(context, Agent::Kind::Copies);
    arrive(context);
  };
}

}  // namespace gpu_reduce::ptx::interpreter
