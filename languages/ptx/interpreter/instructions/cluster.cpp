// The barrier of a cluster, and the addresses of its blocks' shared memory.
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

template <typename Visit>
void forEachWarp(const Cluster& cluster, const Visit& visit) {
  for (Block* block : cluster.blocks)
    for (Warp& warp : block->warps)
      visit(warp);
}

void passClusterBarrier(Machine& machine, Warp& warp, LaneMask lanes) {
  warp.pastClusterBarrier &= ~lanes;
  machine.races.acquire(warp, lanes, warp.block->cluster->arrived);
}

/// Even `.relaxed` releases: CUTLASS has published its mbarriers with no more than that.
void countArrival(const Context& context) {
  Machine& machine = context.machine;
  Cluster& cluster = *context.block().cluster;
  machine.races.tick();
  cluster.arriving.add(machine.races.release(context.warp, context.mask));
  LaneMask missing = 0, present = 0;
  forEachWarp(cluster, [&](const Warp& warp) {
    missing |= warp.live & ~warp.inClusterBarrier;
    present |= warp.inClusterBarrier;
  });
  if (missing != 0 || present == 0)
    return;

  cluster.arrived = std::exchange(cluster.arriving, {});
  forEachWarp(cluster, [&](Warp& warp) {
    warp.pastClusterBarrier = std::exchange(warp.inClusterBarrier, 0);
    for (Path& path : warp.paths) {
      if (path.state == Path::State::InCluster) {
        passClusterBarrier(machine, warp, path.mask);
        path.state = Path::State::Ready;
      }
    }
  });
}

void arriveInCluster(const Context& context) {
  Warp& warp = context.warp;
  if (const LaneMask again = warp.inClusterBarrier & context.mask)
    undefined(context, firstLane(again), "bad-barrier",
              "arrives at the barrier of its cluster a second time before that completes");
  warp.inClusterBarrier |= context.mask;
  warp.pastClusterBarrier &= ~context.mask;
  countArrival(context);
}

void waitForCluster(const Context& context) {
  const LaneMask free = context.mask & context.warp.pastClusterBarrier;
  passClusterBarrier(context.machine, context.warp, free);
  if (free != context.mask)
    context.split(context.mask & ~free).state = Path::State::InCluster;
}

/// Decodes the result and the address, and returns what makes an address of its kind generic.
uint64_t decodeSharedAddress(Decoder& decoder, size_t operands) {
  const Space space = decoder.takeSpace();
  decoder.require(decoder.take("u64") || (decoder.take("u32") && space == Space::Shared));
  decoder.requireOperands(operands);
  decoder.output(decoder.operand(0));
  decoder.input(decoder.operand(1), kDoubleWord);
  return space == Space::Generic ? windowOf(Space::Shared) : 0;
}

}  // namespace

Behaviour decodeClusterBarrier(Decoder& decoder) {
  decoder.requireOperands(0);
  decoder.takeAny({"aligned", "release", "relaxed", "acquire"});
  if (decoder.take("arrive"))
    return arriveInCluster;
  decoder.require(decoder.take("wait"));
  return waitForCluster;
}

void leaveCluster(const Context& context) {
  const Block& block = context.block();
  const auto waits = [](const Warp& warp) { return warp.inClusterBarrier != 0; };
  if (block.cluster->blocks.size() > 1 || std::ranges::any_of(block.warps, waits))
    countArrival(context);
}

// A rank that does not exist is a fault only once the address is used.
Behaviour decodeMapAddress(Decoder& decoder) {
  const uint64_t window = decodeSharedAddress(decoder, 3);
  decoder.input(decoder.operand(2), kWord);
  return [window](const Context& context) {
    const Value &addresses = context.input(0), &ranks = context.input(1);
    Value& result = context.output(0);
    for (const unsigned lane : EachLane(context.mask)) {
      const Datum address = addresses.get(lane), rank = ranks.get(lane);
      const uint64_t mapped = rank.bits == context.block().rank ? ownAddress(address.bits)
                              : rank.bits < kLargestCluster ? remoteAddress(address.bits, rank.bits)
                                                            : 0;
      result.set(lane,
                 {window + mapped, (address.undefined | rank.undefined) != 0 ? ~uint64_t{0} : 0,
                  address.unspecified || rank.unspecified,
                  address.undefined != 0 ? address.origin : rank.origin});
    }
    context.write(0, result);
  };
}

Behaviour decodeRankOfAddress(Decoder& decoder) {
  decodeSharedAddress(decoder, 2);
  return [](const Context& context) {
    Value& result = context.output(0);
    const Value& addresses = context.input(0);
    for (const unsigned lane : EachLane(context.mask)) {
      Datum datum = addresses.get(lane);
      datum.bits =
          context.machine.memory.rankIn(datum.bits & lowBits(32)).value_or(context.block().rank);
      datum.undefined = datum.undefined != 0 ? lowBits(32) : 0;
      result.set(lane, datum);
    }
    context.write(0, result);
  };
}

}  // namespace gpu_reduce::ptx::interpreter
