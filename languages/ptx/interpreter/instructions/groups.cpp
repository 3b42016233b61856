#include "languages/ptx/interpreter/instructions/groups.h"

#include <ranges>

namespace gpu_reduce::ptx::interpreter {
namespace {

constexpr size_t kMostGroups = 1 << 14;

std::vector<Commit>& commitsOf(Warp& warp, Agent::Kind kind) {
  return warp.commits[static_cast<size_t>(kind)];
}

void commitGroup(const Context& context, Agent::Kind kind) {
  std::vector<Commit>& commits = commitsOf(context.warp, kind);
  if (commits.size() == kMostGroups)
    stopAt(context.machine, context.instruction(), Execution::Status::OutOfSteps, "out-of-steps",
           "more groups are in flight than the interpreter follows");
  const bool isProduct = kind == Agent::Kind::Products;
  commits.push_back(
      {context.mask, isProduct ? context.warp.productsIssued : context.machine.races.tick()});
}

/// Each lane has groups of its own, and leaves the latest `left` of them in flight.
void awaitGroups(const Context& context, Agent::Kind kind, uint64_t left) {
  Warp& warp = context.warp;
  std::vector<Commit>& commits = commitsOf(warp, kind);
  std::array<uint32_t, kWarpSize> newer{};
  LaneMask served = 0;
  for (Commit& commit : commits | std::views::reverse) {
    LaneMask due = 0;
    for (const unsigned lane : EachLane(commit.lanes & context.mask))
      due |= LaneMask{newer[lane]++ >= left} << lane;
    if ((due & ~served) != 0) {
      context.machine.races.await(warp, due & ~served, agentOf(warp, kind), commit.time);
      if (kind == Agent::Kind::Products)
        warp.productsAwaited = commit.time;
    }
    served |= due;
    commit.lanes &= ~due;
  }
  std::erase_if(commits, [](const Commit& commit) { return commit.lanes == 0; });
}

}  // namespace

Agent agentOf(const Warp& warp, Agent::Kind kind) {
  return {kind, warp.block->index,
          warp.index / (kind == Agent::Kind::Products ? kWarpsInGroup : 1)};
}

Behaviour decodeGrouping(Decoder& decoder, Agent::Kind kind) {
  if (decoder.take("commit_group"))
    return [kind](const Context& context) { commitGroup(context, kind); };
  if (!decoder.take("wait_group"))
    return nullptr;
  return [kind, left = decoder.constant(0)](const Context& context) {
    awaitGroups(context, kind, left);
  };
}

void awaitAll(const Context& context, Agent::Kind kind) {
  commitGroup(context, kind);
  awaitGroups(context, kind, 0);
}

}  // namespace gpu_reduce::ptx::interpreter
