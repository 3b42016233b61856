#include "languages/ptx/interpreter/scheduler.h"

#include <limits>

#include "languages/ptx/interpreter/decoder.h"
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

using Status = Execution::Status;

/// A warp's turn ends after so many backward jumps, or sooner after so many idle polls.
constexpr unsigned kBackEdgesPerTurn = 256;
constexpr unsigned kMostIdlePolls = 16;
/// As many as an H100 holds at once.
constexpr uint64_t kMostResidentWarps = 132 * 64;
constexpr uint32_t kNoRank = std::numeric_limits<uint32_t>::max();

void checkLimits(const Machine& machine, const Instruction& instruction) {
  if (machine.options.stop.stop_requested())
    throw Stop{Status::Cancelled, {"cancelled", "the run was cancelled"}};
  if (machine.result.steps > machine.options.stepLimit)
    stopAt(machine, instruction, Status::OutOfSteps, "out-of-steps",
           fmt::format("the kernel still runs after {} steps", machine.options.stepLimit));
}

/// Lanes with an uninitialised guard may or may not compute, so their outputs are uninitialised.
void spoilOutputs(const Context& context, LaneMask lanes, const Instruction* origin) {
  if (!context.step.run)
    decode(context.machine, context.frame().routine, context.step);
  if (!context.step.operation)
    uninitialised(context, firstLane(lanes),
                  transfersControl(context.instruction()) ? "the condition of a branch" : "a guard",
                  origin);
  for (const Target& target : context.step.outputs)
    if (target.index != Target::kSink)
      for (const unsigned lane : EachLane(lanes))
        context.frame().registers[target.index].spoil(lane, ~uint64_t{0},
                                                      origin ? origin : context.step.instruction);
}

/// Takes the lanes for which the guard fails out of the context. Returns those for which another
/// run might decide otherwise.
LaneMask applyGuard(Context& context) {
  Step& step = context.step;
  if (!step.guard)
    decodeGuard(context.machine, context.frame().routine, step);
  const Value& guard = context.frame().registers[step.guard->index];
  const LaneMask lanes = context.mask, spoiled = guard.undefined & lanes;
  const LaneMask holds = guard.trueLanes(lanes) ^ (step.guard->negated ? lanes : 0);
  if (spoiled != 0)
    spoilOutputs(context, spoiled, guard.origin);
  context.mask = holds & ~spoiled;
  return guard.unspecified & lanes;
}

void followUnspecifiedGuard(const Context& context, LaneMask lanes) {
  if (!context.step.run)
    decode(context.machine, context.frame().routine, context.step);
  if (context.step.outputs.empty())
    context.machine.hasArbitraryFlow |= context.machine.hasArbitraryValues;
  for (const Target& target : context.step.outputs)
    if (target.index != Target::kSink)
      context.frame().registers[target.index].unspecified |= lanes;
}

/// One turn of one warp.
class Turn {
 public:
  Turn(Machine& machine, Warp& warp) : machine_(machine), warp_(warp) {}

  /// Returns whether the warp did anything but spin.
  bool run() {
    while (!over_ && pickPath()) {
      runPath();
      if (path_.mask != 0)
        warp_.paths.push_back(std::move(path_));
    }
    return !spun_;
  }

 private:
  /// Deeper calls go first, so that the lanes of a call meet again behind it.
  uint64_t priorityOf(const Path& path) const {
    if (const int order = machine_.contention.apart)
      return uint64_t{path.yielded} << 63 |
             (kWarpSize + order * static_cast<int>(firstLane(path.mask)));
    const uint64_t rank = path.frame->routine.order().rank(path.last, path.next);
    return uint64_t{path.yielded} << 63 | uint64_t{0xffff - path.frame->depth} << 32 | rank;
  }

  void takePath(size_t index) {
    path_ = std::move(warp_.paths[index]);
    dropPath(index);
  }

  void dropPath(size_t index) {
    if (index + 1 != warp_.paths.size())
      warp_.paths[index] = std::move(warp_.paths.back());
    warp_.paths.pop_back();
  }

  /// Takes the path that is furthest behind, with all that stand at the same place.
  bool pickPath() {
    std::vector<Path>& paths = warp_.paths;
    nextRank_ = kNoRank;
    if (paths.size() == 1 && paths[0].isReady()) {
      takePath(0);
      path_.yielded = false;
      return true;
    }

    size_t best = paths.size();
    uint64_t bestPriority = ~uint64_t{0};
    for (size_t index = 0; index < paths.size(); ++index) {
      if (paths[index].isReady() && priorityOf(paths[index]) < bestPriority) {
        best = index;
        bestPriority = priorityOf(paths[index]);
      }
    }
    if (best == paths.size())
      return false;
    takePath(best);
    const bool allYielded = std::exchange(path_.yielded, false);
    for (size_t index = paths.size(); index-- > 0;) {
      Path& other = paths[index];
      other.yielded &= !allYielded;
      // Lanes that run apart only join to repeat an instruction that needs the whole warp.
      if (!other.isReady() ||
          (machine_.contention.apart != 0 && (other.next != other.last || other.next == 0)))
        continue;
      if (other.frame == path_.frame && other.next == path_.next) {
        path_.mask |= other.mask;
        dropPath(index);
      } else if (other.frame == path_.frame && !other.yielded) {
        nextRank_ = std::min(nextRank_, static_cast<uint32_t>(priorityOf(other)));
      }
    }
    warp_.hasDiverged |= path_.mask != warp_.live;
    return true;
  }

  /// Runs the path until it splits, ends, waits, or catches up with another.
  void runPath() {
    Routine& routine = path_.frame->routine;
    const FlowOrder* order = nextRank_ != kNoRank ? &routine.order() : nullptr;
    const LaneMask lanes = path_.mask;
    const unsigned laneCount = std::popcount(lanes);
    checkLimits(machine_, *routine.step(path_.next).instruction);
    do {
      path_.last = path_.next++;
      Context context{machine_, warp_, path_, routine.step(path_.last), lanes};
      machine_.result.steps += kWarpSize;
      machine_.result.threadInstructions += laneCount;
      execute(context);
      if (path_.next <= path_.last)
        goBack(context);
    } while (path_.mask == lanes && !over_ &&
             (!order || order->rank(path_.last, path_.next) < nextRank_));
  }

  void execute(Context& context) {
    Step& step = context.step;
    const LaneMask unspecified = step.instruction->guard ? applyGuard(context) : 0;
    Observer* observer = machine_.options.observer;
    if (observer && step.instruction->line != 0)
      observer->reached(*step.instruction, context.lanes(path_.mask), context.mask);
    if (context.mask != 0 && !step.run)
      decode(machine_, context.frame().routine, step);
    if (machine_.loops.isWatching())
      machine_.loops.reached(context);
    if (context.mask != 0 && warp_.productsIssued > warp_.productsAwaited)
      checkAccumulators(context);
    if (context.mask != 0)
      step.run(context);
    if (unspecified != 0)
      followUnspecifiedGuard(context, unspecified);
  }

  void goBack(const Context& context) {
    checkLimits(machine_, context.instruction());
    ++warp_.backEdges;
    const bool givesWay = machine_.loops.wentBack(context);
    spun_ = warp_.idlePolls >= kMostIdlePolls;
    if (spun_ || givesWay) {
      path_.yielded = true;
      warp_.idlePolls = 0;
    }
    over_ = path_.yielded || ++backEdges_ == kBackEdgesPerTurn;
  }

  Machine& machine_;
  Warp& warp_;
  Path path_;
  uint32_t nextRank_ = kNoRank;  ///< Of the first path that waits for this one to catch up.
  unsigned backEdges_ = 0;
  bool over_ = false, spun_ = false;
};

Block& startBlock(Machine& machine, uint64_t index) {
  Routine& routine = machine.routine(machine.kernel);
  const uint64_t threads = machine.launch.block.volume();
  Block& block = machine.blocks.emplace_back(index, machine.memory.sharedBytes());
  block.warps.resize(alignUp(threads, kWarpSize) / kWarpSize);
  block.liveWarps = lowBits(block.warps.size());
  for (uint32_t number = 0; number < block.warps.size(); ++number) {
    Warp& warp = block.warps[number];
    warp.block = &block;
    warp.index = number;
    warp.live = lowBits(std::min<uint64_t>(kWarpSize, threads - warp.firstThread()));
    const auto frame = std::make_shared<Frame>(routine);
    frame->base = warp.reserveStack(nullptr, routine.extent()).value_or(kStackStart);
    if (machine.contention.apart == 0)
      warp.paths.push_back({.mask = warp.live, .frame = frame});
    else
      for (const unsigned lane : EachLane(warp.live))
        warp.paths.push_back({.mask = laneBit(lane), .frame = frame});
  }
  machine.loops.reset();
  return block;
}

void startCluster(Machine& machine, uint64_t index) {
  const auto cluster = std::make_shared<Cluster>();
  for (uint32_t rank = 0; rank < machine.clusters.shape().volume(); ++rank) {
    Block& block = startBlock(machine, machine.clusters.blockAt(index, rank));
    block.cluster = cluster;
    block.rank = rank;
    cluster->blocks.push_back(&block);
  }
}

bool canRun(const Warp& warp) { return std::ranges::any_of(warp.paths, &Path::isReady); }

/// Gives each warp a turn. Returns whether in some block any ran, and none was found spinning.
bool runRound(Machine& machine, const Cluster& cluster) {
  const uint32_t variant = machine.options.variant;
  bool anyRan = false, anyAdvanced = false;
  for (size_t turn = 0; turn < cluster.blocks.size(); ++turn) {
    Block& block = *cluster.blocks[scheduled(turn, cluster.blocks.size(), variant)];
    bool ran = false, advanced = true;
    for (size_t position = 0; position < block.warps.size(); ++position) {
      Warp& warp = block.warps[scheduled(position, block.warps.size(), variant)];
      if (canRun(warp)) {
        ran = true;
        advanced &= Turn(machine, warp).run();
      }
    }
    anyRan |= ran;
    anyAdvanced |= ran && advanced;
  }
  if (!anyRan)
    reportDeadlock(machine, cluster);
  return anyAdvanced;
}

/// The ISA does not say what becomes of an operation whose shared memory is gone.
void noteOperationsInFlight(Machine& machine, const Cluster& cluster) {
  for (const auto& [agent, access] : cluster.latestOperations)
    if (const Event& event = machine.races.eventOf(access); machine.races.isInFlight(event))
      machine.tolerate(Idiom::InFlightAtExit, *event.instruction);
}

void removeFinishedClusters(Machine& machine) {
  std::list<Block>& blocks = machine.blocks;
  for (auto first = blocks.begin(); first != blocks.end();) {
    const auto end = std::next(first, static_cast<ptrdiff_t>(first->cluster->blocks.size()));
    const bool isOver =
        std::all_of(first, end, [](const Block& block) { return block.liveWarps == 0; });
    if (isOver)
      noteOperationsInFlight(machine, *first->cluster);
    first = isOver ? blocks.erase(first, end) : end;
  }
}

}  // namespace

// Clusters run one after another, unless they wait for each other.
void runGrid(Machine& machine) {
  const Options& options = machine.options;
  const ClusterGrid& clusters = machine.clusters;
  const uint64_t all = clusters.extent().volume(), size = clusters.shape().volume();
  const uint64_t count = options.onlyBlock ? 1 : all;
  const uint64_t mostResident =
      kMostResidentWarps * kWarpSize / alignUp(machine.launch.block.volume(), kWarpSize) / size;
  uint64_t started = 0;
  while (started < count || !machine.blocks.empty()) {
    const uint64_t changes = machine.changes;
    bool advanced = false;
    for (const Block& block : machine.blocks)
      if (block.rank == 0)
        advanced |= runRound(machine, *block.cluster);
    advanced |= machine.changes != changes;
    removeFinishedClusters(machine);

    const std::optional<Diagnosis> starvation = machine.loops.takeStarvation();
    if (advanced && !starvation && !machine.blocks.empty())
      continue;
    const uint64_t resident = machine.blocks.size() / size;
    const uint64_t more = std::min({1 + resident / 4, count - started, mostResident - resident});
    if (starvation && more == 0)
      throw Stop{started == all ? Status::Undefined : Status::OutOfSteps, *starvation};
    for (const uint64_t end = started + more; started < end; ++started)
      startCluster(machine, options.onlyBlock ? clusters.clusterOf(*options.onlyBlock)
                                              : scheduled(started, count, options.variant));
  }
}

}  // namespace gpu_reduce::ptx::interpreter
