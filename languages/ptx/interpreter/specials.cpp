#include "languages/ptx/interpreter/specials.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// As on an H100.
constexpr uint64_t kMultiprocessors = 132, kWarpSlots = 64;

/// What the value of a special register depends on.
enum class Nature : uint8_t { Lane, Warp, Placement, Timer };

struct Special {
  std::string_view name;
  Nature nature;
  uint64_t (*read)(const Context& context, unsigned lane);
};

template <uint32_t Dim3::* axis>
uint64_t threadIndex(const Context& context, unsigned lane) {
  const Dim3 extent = context.machine.launch.block;
  const uint32_t thread = context.warp.firstThread() + lane;
  if (thread < extent.x)
    return axis == &Dim3::x ? thread : 0;
  return extent.point(thread).*axis;
}

template <uint32_t Dim3::* axis>
uint64_t blockExtent(const Context& context, unsigned) {
  return context.machine.launch.block.*axis;
}

template <uint32_t Dim3::* axis>
uint64_t blockIndex(const Context& context, unsigned) {
  return context.machine.launch.grid.point(context.block().index).*axis;
}

template <uint32_t Dim3::* axis>
uint64_t gridExtent(const Context& context, unsigned) {
  return context.machine.launch.grid.*axis;
}

template <uint32_t Dim3::* axis>
uint64_t clusterIndex(const Context& context, unsigned) {
  const ClusterGrid& clusters = context.machine.clusters;
  return clusters.extent().point(clusters.clusterOf(context.block().index)).*axis;
}

template <uint32_t Dim3::* axis>
uint64_t clusterCount(const Context& context, unsigned) {
  return context.machine.clusters.extent().*axis;
}

template <uint32_t Dim3::* axis>
uint64_t indexInCluster(const Context& context, unsigned) {
  return context.machine.clusters.shape().point(context.block().rank).*axis;
}

template <uint32_t Dim3::* axis>
uint64_t clusterExtent(const Context& context, unsigned) {
  return context.machine.clusters.shape().*axis;
}

uint64_t clusterRank(const Context& context, unsigned) { return context.block().rank; }
uint64_t clusterSize(const Context& context, unsigned) {
  return context.block().cluster->blocks.size();
}

uint64_t hasClusters(const Context& context, unsigned) {
  return context.machine.kernel.requiredCluster || clusterSize(context, 0) > 1;
}

template <unsigned shift>
uint64_t gridWorkspace(const Context& context, unsigned) {
  return context.machine.memory.gridWorkspace() >> shift & lowBits(32);
}

template <uint64_t value>
uint64_t always(const Context&, unsigned) {
  return value;
}

uint64_t laneIndex(const Context&, unsigned lane) { return lane; }
uint64_t lanesEqual(const Context&, unsigned lane) { return laneBit(lane); }
uint64_t lanesBelow(const Context&, unsigned lane) { return lowBits(lane); }
uint64_t lanesUpTo(const Context&, unsigned lane) { return lowBits(lane + 1); }
uint64_t lanesAbove(const Context&, unsigned lane) { return kAllLanes & ~lowBits(lane + 1); }
uint64_t lanesFrom(const Context&, unsigned lane) { return kAllLanes & ~lowBits(lane); }

uint64_t dynamicShared(const Context& context, unsigned) {
  return context.machine.launch.sharedBytes;
}

uint64_t totalShared(const Context& context, unsigned) {
  return context.machine.memory.sharedBytes();
}

uint64_t multiprocessor(const Context& context, unsigned) {
  return (context.block().index + context.machine.options.variant) % kMultiprocessors;
}

uint64_t warpSlot(const Context& context, unsigned) { return context.warp.index; }

uint64_t ticks(const Context& context, unsigned) {
  return context.machine.result.steps + uint64_t{1'000'003} * context.machine.options.variant;
}

uint64_t ticksLow(const Context& context, unsigned) { return ticks(context, 0) & lowBits(32); }
uint64_t ticksHigh(const Context& context, unsigned) { return ticks(context, 0) >> 32; }

using enum Nature;

constexpr Special kSpecials[] = {
    {"%tid.x", Lane, threadIndex<&Dim3::x>},
    {"%tid.y", Lane, threadIndex<&Dim3::y>},
    {"%tid.z", Lane, threadIndex<&Dim3::z>},
    {"%ntid.x", Warp, blockExtent<&Dim3::x>},
    {"%ntid.y", Warp, blockExtent<&Dim3::y>},
    {"%ntid.z", Warp, blockExtent<&Dim3::z>},
    {"%ctaid.x", Warp, blockIndex<&Dim3::x>},
    {"%ctaid.y", Warp, blockIndex<&Dim3::y>},
    {"%ctaid.z", Warp, blockIndex<&Dim3::z>},
    {"%nctaid.x", Warp, gridExtent<&Dim3::x>},
    {"%nctaid.y", Warp, gridExtent<&Dim3::y>},
    {"%nctaid.z", Warp, gridExtent<&Dim3::z>},
    {"%clusterid.x", Warp, clusterIndex<&Dim3::x>},
    {"%clusterid.y", Warp, clusterIndex<&Dim3::y>},
    {"%clusterid.z", Warp, clusterIndex<&Dim3::z>},
    {"%nclusterid.x", Warp, clusterCount<&Dim3::x>},
    {"%nclusterid.y", Warp, clusterCount<&Dim3::y>},
    {"%nclusterid.z", Warp, clusterCount<&Dim3::z>},
    {"%cluster_ctaid.x", Warp, indexInCluster<&Dim3::x>},
    {"%cluster_ctaid.y", Warp, indexInCluster<&Dim3::y>},
    {"%cluster_ctaid.z", Warp, indexInCluster<&Dim3::z>},
    {"%cluster_nctaid.x", Warp, clusterExtent<&Dim3::x>},
    {"%cluster_nctaid.y", Warp, clusterExtent<&Dim3::y>},
    {"%cluster_nctaid.z", Warp, clusterExtent<&Dim3::z>},
    {"%cluster_ctarank", Warp, clusterRank},
    {"%cluster_nctarank", Warp, clusterSize},
    {"%is_explicit_cluster", Warp, hasClusters},
    {"%envreg1", Warp, gridWorkspace<32>},
    {"%envreg2", Warp, gridWorkspace<0>},
    {"%laneid", Lane, laneIndex},
    {"%lanemask_eq", Lane, lanesEqual},
    {"%lanemask_lt", Lane, lanesBelow},
    {"%lanemask_le", Lane, lanesUpTo},
    {"%lanemask_gt", Lane, lanesAbove},
    {"%lanemask_ge", Lane, lanesFrom},
    {"WARP_SZ", Warp, always<kWarpSize>},
    {"%dynamic_smem_size", Warp, dynamicShared},
    {"%total_smem_size", Placement, totalShared},
    {"%aggr_smem_size", Placement, totalShared},
    {"%reserved_smem_offset_0", Placement, always<kReservedShared + 2 * kTileScratchBytes>},
    {"%reserved_smem_offset_1", Warp, always<kReservedShared>},
    {"%smid", Placement, multiprocessor},
    {"%nsmid", Placement, always<kMultiprocessors>},
    {"%warpid", Placement, warpSlot},
    {"%nwarpid", Placement, always<kWarpSlots>},
    {"%gridid", Placement, always<1>},
    {"%clock", Timer, ticksLow},
    {"%clock_hi", Timer, ticksHigh},
    {"%clock64", Timer, ticks},
    {"%globaltimer", Timer, ticks},
    {"%globaltimer_lo", Timer, ticksLow},
    {"%globaltimer_hi", Timer, ticksHigh},
};

}  // namespace

std::optional<uint32_t> specialNamed(std::string_view name) {
  const Special* found = std::ranges::find(kSpecials, name, &Special::name);
  return found == std::end(kSpecials) ? std::nullopt : std::optional<uint32_t>(found - kSpecials);
}

bool isTimer(uint32_t special) { return kSpecials[special].nature == Timer; }

void readSpecial(const Context& context, uint32_t special, Value& value) {
  const auto& [name, nature, read] = kSpecials[special];
  if (nature == Lane)
    for (const unsigned lane : EachLane(context.mask))
      value.lanes[lane] = read(context, lane);
  else
    value.lanes.fill(read(context, 0));
  if (nature == Placement || nature == Timer) {
    value.unspecified = kAllLanes;
    context.machine.markOpen(context.instruction());
  }
}

}  // namespace gpu_reduce::ptx::interpreter
