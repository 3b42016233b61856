// The instructions through which the lanes of a warp talk: shuffles, votes and reductions.
#include "languages/ptx/interpreter/instructions/exchange.h"
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// Gives `bits` to a lane's output, tainted if any of the lanes `from` has a tainted input.
void give(Exchange& exchange, size_t output, unsigned lane, uint64_t bits, LaneMask from) {
  const Value& input = *exchange.inputs[0];
  exchange.outputs[output]->set(lane, {bits, (input.undefined & from) != 0 ? ~uint64_t{0} : 0,
                                       (input.unspecified & from) != 0, input.origin});
}

void giveAll(Exchange& exchange, size_t output, uint64_t bits) {
  for (const unsigned lane : EachLane(exchange.members))
    give(exchange, output, lane, bits, exchange.members);
}

enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };

/// The lane to read from, unless it lies outside the reader's segment.
std::optional<unsigned> sourceLane(Shuffle mode, int lane, uint64_t b, uint64_t c) {
  const int distance = b & 31, clamp = c & 31, segment = (c >> 8) & 31;
  const int bound = (lane & segment) | (clamp & ~segment);
  int source = 0;
  switch (mode) {
    case Shuffle::Up: source = lane - distance; break;
    case Shuffle::Down: source = lane + distance; break;
    case Shuffle::Butterfly: source = lane ^ distance; break;
    case Shuffle::Index: source = (lane & segment) | (distance & ~segment);
  }
  const bool inside = mode == Shuffle::Up ? source >= bound : source <= bound;
  return inside ? std::optional<unsigned>(source) : std::nullopt;
}

void shuffle(Exchange& exchange, Shuffle mode) {
  const Value &a = *exchange.inputs[0], &b = *exchange.inputs[1], &c = *exchange.inputs[2];
  const LaneMask tainted =
      a.undefined | b.undefined | c.undefined | a.unspecified | b.unspecified | c.unspecified;
  const bool isPlain = exchange.members == kAllLanes && tainted == 0;
  const Instruction* self = exchange.context.step.instruction;
  for (const unsigned lane : EachLane(exchange.members)) {
    const std::optional<unsigned> source = sourceLane(mode, lane, b.lanes[lane], c.lanes[lane]);
    if (isPlain) {
      exchange.outputs[0]->lanes[lane] = a.lanes[source.value_or(lane)] & lowBits(32);
      exchange.outputs[1]->lanes[lane] = source.has_value();
      continue;
    }
    Datum value = a.get(source.value_or(lane));
    Datum inside{source.has_value()};
    if (!hasLane(exchange.members, source.value_or(lane)))
      value = {0, lowBits(32), false, self};
    if ((b.undefinedIn(lane) & 0x1f) != 0 || (c.undefinedIn(lane) & 0x1f1f) != 0)
      value = inside = {0, lowBits(32), false, hasLane(b.undefined, lane) ? b.origin : c.origin};
    inside.unspecified = hasLane(b.unspecified | c.unspecified, lane);
    value.unspecified |= inside.unspecified;
    value.bits &= lowBits(32);
    exchange.outputs[0]->set(lane, value);
    exchange.outputs[1]->set(lane, inside);
  }
}

enum class Vote : uint8_t { All, Any, Uniform, Ballot };

void vote(Exchange& exchange, Vote mode) {
  const Value& input = *exchange.inputs[0];
  const LaneMask members = exchange.members, unknown = input.undefined & members;
  const LaneMask ayes = input.trueLanes(members & ~unknown), noes = members & ~unknown & ~ayes;
  Datum result{ayes, unknown, (input.unspecified & members) != 0, input.origin};
  if (mode != Vote::Ballot) {
    // Some defined votes may settle the matter, whatever the others are.
    const bool settled = (mode == Vote::All || ayes != 0) && (mode == Vote::Any || noes != 0);
    result.bits = mode == Vote::Any ? settled : !settled;
    result.undefined = !settled && unknown != 0;
  }
  for (const unsigned lane : EachLane(members))
    exchange.outputs[0]->set(lane, result);
}

struct Reduction {
  std::string_view name;
  int64_t (*combine)(int64_t, int64_t);
};

constexpr Reduction kReductions[] = {
    {"add", [](int64_t a, int64_t b) { return a + b; }},
    {"min", [](int64_t a, int64_t b) { return std::min(a, b); }},
    {"max", [](int64_t a, int64_t b) { return std::max(a, b); }},
    {"and", [](int64_t a, int64_t b) { return a & b; }},
    {"or", [](int64_t a, int64_t b) { return a | b; }},
    {"xor", [](int64_t a, int64_t b) { return a ^ b; }},
};

}  // namespace

Behaviour decodeShuffle(Decoder& decoder) {
  const std::optional<size_t> mode = decoder.takeOne({"up", "down", "bfly", "idx"});
  decoder.require(mode && decoder.take("b32"));
  decoder.requireOperands(5);
  decoder.outputPair(decoder.operand(0));
  for (const size_t index : {1, 2, 3})
    decoder.input(decoder.operand(index), kWord);
  return decodeExchange(decoder, [mode = static_cast<Shuffle>(*mode)](Exchange& exchange) {
    shuffle(exchange, mode);
  });
}

Behaviour decodeVote(Decoder& decoder) {
  const std::optional<size_t> mode = decoder.takeOne({"all", "any", "uni", "ballot"});
  decoder.require(mode && decoder.takeOne({"pred", "b32"}));
  decoder.requireOperands(3);
  decoder.output(decoder.operand(0));
  decoder.input(decoder.operand(1), kPredicate);
  return decodeExchange(
      decoder, [mode = static_cast<Vote>(*mode)](Exchange& exchange) { vote(exchange, mode); });
}

Behaviour decodeMatch(Decoder& decoder) {
  const bool all = decoder.take("all");
  decoder.require(all || decoder.take("any"));
  decoder.requireOperands(3);
  decoder.outputPair(decoder.operand(0));
  decoder.input(decoder.operand(1), decoder.takeType());
  return decodeExchange(decoder, [all](Exchange& exchange) {
    const LaneMask members = exchange.members;
    for (LaneMask rest = members; rest != 0;) {
      const LaneMask group = exchange.inputs[0]->firstGroup(rest);
      for (const unsigned lane : EachLane(group))
        give(exchange, 0, lane, all && group != members ? 0 : group, members);
      rest &= ~group;
    }
    giveAll(exchange, 1, exchange.inputs[0]->firstGroup(members) == members);
  });
}

Behaviour decodeReduce(Decoder& decoder) {
  const Reduction* reduction = std::ranges::find_if(
      kReductions, [&](const Reduction& candidate) { return decoder.take(candidate.name); });
  const Type type = decoder.takeType();
  decoder.require(reduction != std::end(kReductions) && type.isInteger() && type.bits == 32);
  decoder.requireOperands(3);
  decoder.output(decoder.operand(0));
  decoder.input(decoder.operand(1), type);
  return decodeExchange(decoder, [reduction, type](Exchange& exchange) {
    std::optional<int64_t> total;
    for (const unsigned lane : EachLane(exchange.members)) {
      const uint64_t bits = exchange.inputs[0]->lanes[lane] & lowBits(32);
      const int64_t value = type.kind == Type::Kind::Signed ? signExtended(bits, 32) : bits;
      total = total ? reduction->combine(*total, value) : value;
    }
    giveAll(exchange, 0, *total & lowBits(32));
  });
}

Behaviour decodeElect(Decoder& decoder) {
  decoder.requireOperands(2);
  decoder.outputPair(decoder.operand(0));
  // The ISA only promises the same leader each time. The hardware takes the first member, and the
  // pipelines of CUTLASS count on that.
  const bool isOpen = !decoder.machine.module.mentions("mbarrier");
  return decodeExchange(decoder, [isOpen](Exchange& exchange) {
    Machine& machine = exchange.context.machine;
    if (isOpen)
      machine.markOpen(exchange.context.instruction());
    const unsigned leader = !isOpen || machine.options.variant % 2 == 0
                                ? firstLane(exchange.members)
                                : std::bit_width(exchange.members) - 1;
    for (const unsigned lane : EachLane(exchange.members)) {
      exchange.outputs[0]->lanes[lane] = leader;
      exchange.outputs[1]->lanes[lane] = lane == leader;
    }
  });
}

Behaviour decodeActiveMask(Decoder& decoder) {
  decoder.require(decoder.take("b32"));
  decoder.requireOperands(1);
  decoder.output(decoder.operand(0));
  decoder.step.varies = true;
  return [](const Context& context) {
    if (context.warp.hasDiverged)
      context.machine.markOpen(context.instruction());
    Value& result = context.output(0);
    result.lanes.fill(context.mask);
    context.write(0, result);
  };
}

Behaviour decodeWarpBarrier(Decoder& decoder) {
  decoder.requireOperands(1);
  return decodeExchange(decoder, [](Exchange& exchange) {
    Races& races = exchange.context.machine.races;
    Warp& warp = exchange.context.warp;
    races.tick();
    races.acquire(warp, exchange.members, races.release(warp, exchange.members));
  });
}

}  // namespace gpu_reduce::ptx::interpreter
