// The state of running threads: stack frames, the paths of a diverged warp, warps and blocks.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <unordered_map>
#include <vector>

#include "languages/ptx/interpreter/clock.h"
#include "languages/ptx/interpreter/routine.h"

namespace gpu_reduce::ptx::interpreter {

struct Block;
struct Warp;

constexpr unsigned kWarpsInGroup = 4;

/// Memory from `alloca`, for the lanes that have not restored their stack since.
struct StackObject {
  Allocation allocation;
  Storage storage;
  LaneMask lanes = 0;
};

/// One call of a function, by some lanes of a warp together.
struct Frame {
  explicit Frame(Routine& called);

  Routine& routine;
  std::vector<Value> registers;
  /// For each register, if any has held the result of a wgmma: the latest such.
  struct Product {
    const Instruction* instruction = nullptr;
    Time issuedBefore = 0;
  };
  std::vector<Product> products;

  /// As on the hardware, all lanes have the same local addresses, and each its own bytes there.
  uint64_t base = 0;
  Storage stack;
  std::list<StackObject> objects;

  std::shared_ptr<Frame> caller;
  uint32_t callSite = 0;  ///< The index of the call in the caller.
  uint32_t depth = 0;
};

/// Lanes of a warp that stand at the same instruction of the same call.
struct Path {
  enum class State : uint8_t {
    Ready,
    Converging,   ///< For the rest of the warp to come to an `.aligned` instruction.
    AtExchange,   ///< For the other `members` to come to a warp-synchronous instruction.
    AtBarrier,    ///< For the rest of the warp to come to the barrier.
    InBarrier,    ///< With its whole warp, for other warps.
    InWarpgroup,  ///< With its whole warp, for the rest of its warpgroup to come to a wgmma.
    InCluster,    ///< For the barrier of its cluster.
  };

  LaneMask mask = 0;
  uint32_t next = 0;  ///< The instruction to execute.
  uint32_t last = 0;  ///< The one before, at which it waits unless it is ready.
  State state = State::Ready;
  bool yielded = false;  ///< It seems to spin, so the warp's other paths go first.
  LaneMask members = 0;
  std::shared_ptr<Frame> frame;

  bool isReady() const { return state == State::Ready; }
  Step& lastStep() const { return frame->routine.step(last); }
};

/// The threads with respect to which an access is strong, or which a fence orders.
enum class Scope : uint8_t { Weak, Block, Cluster, Device };

constexpr Scope kStrongScopes[] = {Scope::Block, Scope::Cluster, Scope::Device};

/// What is synchronised with the threads of each scope.
struct ScopedClock {
  std::array<Clock, std::size(kStrongScopes)> clocks;

  Clock& operator[](Scope scope) { return clocks[static_cast<size_t>(scope) - 1]; }
};

/// What has been released through each address.
using Releases = std::unordered_map<uint64_t, Clock>;

/// A group of asynchronous operations that some lanes have committed, and not waited for.
struct Commit {
  LaneMask lanes = 0;
  Time time = 0;  ///< It holds those issued before.
};

struct Warp {
  Block* block = nullptr;
  uint32_t index = 0;
  LaneMask live = 0;  ///< The lanes that exist and have not exited.
  /// All paths but the one that is running.
  std::vector<Path> paths;
  bool hasDiverged = false;

  uint64_t stackTop = kStackStart;
  uint64_t backEdges = 0;
  /// Strong reads since it last changed anything that others can see.
  uint32_t idlePolls = 0;

  /// When all its threads last met at a warp-synchronous instruction.
  Time exchangedAt = 0;
  /// What each lane knows beyond what its whole block does. Empty until one knows anything.
  std::vector<Clock> known;
  /// For each instruction of the kernel, the lanes that stored there since the last barrier.
  std::vector<std::pair<uint32_t, LaneMask>> stores;

  std::array<std::vector<Commit>, Agent::kKindsWithGroups> commits;  ///< The oldest first.
  /// It has issued no wgmma since the first time, and has waited for those before the second.
  Time productsIssued = 0, productsAwaited = 0;
  bool hasFencedProducts = false;
  /// For each test of an mbarrier, the lanes that it has told to try again.
  std::unordered_map<const Step*, LaneMask> putOff;
  /// The lanes that have arrived at the cluster's barrier, and those whose wait for it is over.
  LaneMask inClusterBarrier = 0, pastClusterBarrier = 0;

  uint32_t firstThread() const { return index * kWarpSize; }

  /// Local addresses that no live frame of `caller` has, and no dead one had for long.
  std::optional<uint64_t> reserveStack(const Frame* caller, uint64_t extent);
};

/// One of a block's named barriers, between two completions.
struct Barrier {
  const Step* first = nullptr;                 ///< Where the first warp arrived.
  std::vector<const Instruction*> firstCalls;  ///< The calls that it was in.
  uint32_t firstThread = 0;
  uint32_t expected = 0;  ///< In warps; 0 for all that have not exited.
  uint32_t arrivals = 0;
  uint32_t arrivedWarps = 0;  ///< A bit for each.
  Clock released;
};

/// The ways to memory that need a fence to see what ordinary stores wrote.
enum class Proxy : uint8_t { Async, TensorMap };

/// Blocks that start and end together. Without clusters in the launch, each block is one.
struct Cluster {
  std::vector<Block*> blocks;  ///< By rank.
  /// What has been released to its barrier so far, and what had been when that last completed.
  Clock arriving, arrived;
  Releases released;
  /// By agent: the latest access of the bulk copies and products that its threads have issued.
  std::unordered_map<uint64_t, AccessId> latestOperations;
  std::array<Time, 2> proxyFences{};  ///< When any of its threads last fenced each Proxy.

  Time& fencedAt(Proxy proxy) { return proxyFences[static_cast<size_t>(proxy)]; }
};

/// What asynchronous operations have told an mbarrier.
struct Signals {
  Time completedAt = 0;  ///< The end of the latest phase that had any.
  Clock completed;       ///< The operations until then.
  bool inThisPhase = false, inLastPhase = false;
};

struct Block {
  static constexpr unsigned kBarriers = 16;

  Block(uint64_t linearIndex, uint64_t sharedBytes) : index(linearIndex), shared(sharedBytes) {}

  uint64_t index;
  std::shared_ptr<Cluster> cluster;
  uint32_t rank = 0;
  Storage shared;
  std::vector<Warp> warps;
  uint32_t liveWarps = 0;  ///< A bit for each that has threads left.
  std::array<Barrier, kBarriers> barriers;

  /// When all its threads last met at a barrier, and what they knew of other blocks then.
  Time metAt = 0;
  Clock known;
  /// What its fences release through later strong writes, and acquire from earlier strong reads.
  /// Its threads share them, since one often fences and another signals.
  ScopedClock fenced, observed;
  /// To the threads of this block, or through its shared memory.
  Releases released;
  std::unordered_map<uint64_t, Signals> signals;  ///< By the address of an mbarrier.
};

}  // namespace gpu_reduce::ptx::interpreter
