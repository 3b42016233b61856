// The named barriers of a block: bar and barrier, with .sync, .arrive and .red.
#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/exchange.h"
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

using State = Path::State;

constexpr size_t kName = 0, kThreadCount = 1, kCondition = 2;

bool isAligned(const Instruction& barrier) {
  return barrier.opcode == "bar" || barrier.has("aligned");
}

/// The calls that a path is in, the innermost first.
std::vector<const Instruction*> callsOf(const Path& path) {
  std::vector<const Instruction*> calls;
  for (const Frame* frame = path.frame.get(); frame->caller; frame = frame->caller.get())
    calls.push_back(frame->caller->routine.step(frame->callSite).instruction);
  return calls;
}

/// Calls `visit` with the context of each path that waits in a barrier.
template <typename Visit>
void forEachWaiter(Machine& machine, Block& block, uint32_t name, const Visit& visit) {
  for (Warp& warp : block.warps)
    for (Path& path : warp.paths)
      if (path.state == State::InBarrier && path.members == name)
        visit(waitingContext(machine, warp, path));
}

[[noreturn]] void reportDivergence(const Context& context, uint32_t otherThread,
                                   std::string_view deed, const Instruction& other) {
  undefined(context, firstLane(context.mask), "divergent-barrier",
            fmt::format("waits at this barrier, but {} {} at {}",
                        nameThread(context.machine, context.block().index, otherThread), deed,
                        nameLine(context.machine, other)));
}

/// Threads have to come to an aligned barrier together: to the same one, through the same calls.
void checkSamePlace(const Context& context, uint32_t otherThread, const Step& other,
                    const std::vector<const Instruction*>& otherCalls) {
  if (&other != &context.step)
    reportDivergence(context, otherThread, "waits at the one", *other.instruction);
  const std::vector<const Instruction*> calls = callsOf(context.path);
  const auto [own, others] = std::ranges::mismatch(calls, otherCalls);
  if (own != calls.end() && others != otherCalls.end())
    reportDivergence(context, otherThread,
                     fmt::format("does not come through the call at {} but through the one",
                                 nameLine(context.machine, **own)),
                     **others);
}

/// A thread may exit before a barrier, but must not go round an aligned one to the code behind it.
/// Yet a compiler does that with an early return, when it merges the stores at the two ends.
void checkExitedThreads(const Context& context) {
  const Function& kernel = context.machine.kernel;
  const uint32_t barrier = kernelPosition(context.path);
  for (const Warp& warp : context.block().warps)
    for (const auto& [store, lanes] : warp.stores)
      if ((lanes & ~warp.live) != 0 && store != barrier && reachableFrom(kernel, barrier)[store] &&
          !reachableFrom(kernel, store)[barrier]) {
        if (context.machine.options.author != Author::Person)
          return context.machine.tolerate(Idiom::SkippedBarrier, context.instruction());
        reportDivergence(context, warp.firstThread() + firstLane(lanes & ~warp.live),
                         "goes round it to the store", kernel.instructions[store]);
      }
}

void reduce(Machine& machine, Block& block, uint32_t name) {
  Datum count;
  uint64_t threads = 0;
  forEachWaiter(machine, block, name, [&](const Context& context) {
    if (context.step.outputs.empty())
      return;
    const Value& condition = context.input(kCondition);
    count.bits += std::popcount(condition.trueLanes(context.mask));
    count.unspecified |= (condition.unspecified & context.mask) != 0;
    if ((condition.undefined & context.mask) != 0)
      count = {count.bits, ~uint64_t{0}, count.unspecified, condition.origin};
    threads += std::popcount(context.mask);
  });
  forEachWaiter(machine, block, name, [&](const Context& context) {
    if (context.step.outputs.empty())
      return;
    Datum datum = count;
    if (!context.instruction().has("popc"))
      datum.bits = context.instruction().has("and") ? count.bits == threads : count.bits != 0;
    Value& result = context.output(0);
    for (const unsigned lane : EachLane(context.mask))
      result.set(lane, datum);
    context.write(0, result);
  });
}

bool isDue(const Barrier& barrier, const Block& block) {
  if (barrier.arrivals == 0 || barrier.expected != 0)
    return barrier.arrivals != 0 && barrier.arrivals >= barrier.expected;
  return barrier.arrivals == block.warps.size() || (block.liveWarps & ~barrier.arrivedWarps) == 0;
}

void completeIfDue(Machine& machine, Block& block, uint32_t name) {
  Barrier& barrier = block.barriers[name];
  if (!isDue(barrier, block))
    return;
  if (!barrier.first->outputs.empty())
    reduce(machine, block, name);

  // Where all threads wait, as they mostly do, one time stands for all their clocks.
  const bool allMeet = barrier.expected == 0 && barrier.released.empty();
  bool checked = !allMeet || !isAligned(*barrier.first->instruction);
  machine.races.tick();
  if (!allMeet)
    forEachWaiter(machine, block, name, [&](const Context& context) {
      barrier.released.add(machine.races.release(context.warp, context.mask));
    });
  forEachWaiter(machine, block, name, [&](const Context& context) {
    if (!std::exchange(checked, true))
      checkExitedThreads(context);
    if (!allMeet)
      machine.races.acquire(context.warp, context.mask, barrier.released);
    context.path.state = State::Ready;
  });
  if (allMeet) {
    machine.races.meet(block);
    for (Warp& warp : block.warps)
      warp.stores.clear();
  }
  barrier = {};
}

/// Counts the warp of `context` as having arrived.
void join(const Context& context, Barrier& barrier) {
  const unsigned lane = firstLane(context.mask);
  const uint64_t threads = context.definedInput(kThreadCount, "a count of threads").lanes[lane];
  if (threads % kWarpSize != 0)
    undefined(context, lane, "bad-barrier",
              fmt::format("waits for {} threads, which is no multiple of a warp", threads));
  const bool all = threads == context.block().warps.size() * kWarpSize;
  const auto expected = static_cast<uint32_t>(all ? 0 : threads / kWarpSize);

  barrier.arrivedWarps |= 1U << context.warp.index;
  if (barrier.arrivals++ == 0) {
    barrier.first = &context.step;
    barrier.firstCalls = callsOf(context.path);
    barrier.firstThread = context.warp.firstThread() + lane;
    barrier.expected = expected;
    return;
  }
  const Instruction& first = *barrier.first->instruction;
  if (barrier.expected != expected || barrier.first->outputs.size() != context.step.outputs.size())
    undefined(context, lane, "bad-barrier",
              fmt::format("disagrees on the count or the kind of the barrier with {} at {}",
                          nameThread(context.machine, context.block().index, barrier.firstThread),
                          nameLine(context.machine, first)));
  // With a count, warps may use a barrier from different places: producers and consumers do.
  if (threads == 0 && isAligned(first) && isAligned(context.instruction()) && !first.has("arrive"))
    checkSamePlace(context, barrier.firstThread, *barrier.first, barrier.firstCalls);
}

/// A warp arrives at a barrier as a whole, once all its threads that have not exited are there.
void arriveIfWhole(Machine& machine, Warp& warp) {
  Path* first = nullptr;
  LaneMask waiting = 0;
  for (Path& path : warp.paths) {
    if (path.state == State::AtBarrier && (!first || path.members == first->members)) {
      first = first ? first : &path;
      waiting |= path.mask;
    }
  }
  if (!first || waiting != warp.live)
    return;

  Barrier& barrier = warp.block->barriers[first->members];
  join(waitingContext(machine, warp, *first), barrier);
  const bool goesOn = first->lastStep().instruction->has("arrive");
  if (goesOn) {
    machine.races.tick();
    barrier.released.add(machine.races.release(warp, waiting));
  }
  for (Path& path : warp.paths)
    path.state = goesOn ? State::Ready : State::InBarrier;
  completeIfDue(machine, *warp.block, first->members);
}

void checkConvergence(const Context& context) {
  const Warp& warp = context.warp;
  if (const LaneMask skipping = context.path.mask & ~context.mask)
    reportDivergence(context, warp.firstThread() + firstLane(skipping), "skips it",
                     context.instruction());
  for (const Path& path : warp.paths)
    if (path.state == State::AtBarrier)
      checkSamePlace(context, warp.firstThread() + firstLane(path.mask), path.lastStep(),
                     callsOf(path));
}

void arrive(const Context& context) {
  if (isAligned(context.instruction()))
    checkConvergence(context);
  const Value& names = context.definedInput(kName, "the name of a barrier");
  for (LaneMask rest = context.mask; rest != 0;) {
    const LaneMask group = names.firstGroup(rest);
    const uint64_t name = names.lanes[firstLane(group)];
    if (name >= Block::kBarriers)
      undefined(context, firstLane(group), "bad-barrier",
                fmt::format("uses barrier {}, but there are only {}", name, Block::kBarriers));
    Path& path = context.split(group);
    path.state = State::AtBarrier;
    path.members = name;
    rest &= ~group;
  }
  arriveIfWhole(context.machine, context.warp);
}

}  // namespace

Behaviour decodeBarrier(Decoder& decoder) {
  if (decoder.take("warp"))
    return decodeWarpBarrier(decoder);
  if (decoder.take("cluster"))
    return decodeClusterBarrier(decoder);
  decoder.takeAny({"cta", "aligned"});
  const bool reduces = decoder.take("red");
  decoder.require(reduces
                      ? decoder.takeOne({"popc", "and", "or"}) && decoder.takeOne({"u32", "pred"})
                      : decoder.takeOne({"sync", "arrive"}).has_value());
  decoder.step.steers = true;
  // Its result comes from other warps, which a proof about one warp cannot follow.
  decoder.step.varies = reduces;

  size_t next = 0;
  if (reduces)
    decoder.output(decoder.operand(next++));
  decoder.input(decoder.operand(next++), kWord);
  if (decoder.operandCount() > next + (reduces ? 1 : 0))
    decoder.input(decoder.operand(next++), kWord);
  else
    decoder.step.inputs.emplace_back();
  if (reduces)
    decoder.input(decoder.operand(next++), kPredicate);
  decoder.requireOperands(next);
  return arrive;
}

void settleBarriers(Machine& machine, Warp& warp) {
  arriveIfWhole(machine, warp);
  if (warp.live == 0)
    for (uint32_t name = 0; name < Block::kBarriers; ++name)
      completeIfDue(machine, *warp.block, name);
}

void reportDeadlock(Machine& machine, const Cluster& cluster) {
  std::vector<Context> waiters;
  for (Block* block : cluster.blocks)
    for (Warp& warp : block->warps)
      for (Path& path : warp.paths)
        waiters.push_back(waitingContext(machine, warp, path));
  // A wait within a warp is the likelier cause, since it holds up the warp's barriers too.
  const Context& first = *std::ranges::min_element(
      waiters, {}, [](const Context& waiter) { return waiter.path.state; });
  if (first.path.state == State::Converging)
    reportPartialWarp(first);
  const bool inWarp = first.path.state < State::InBarrier;
  const auto other = std::ranges::find_if(waiters, [&](const Context& waiter) {
    return (&waiter.step != &first.step || waiter.path.members != first.path.members) &&
           (!inWarp || &waiter.warp == &first.warp);
  });

  std::string deed = fmt::format("waits for ever at {}", first.instruction().mnemonic);
  if (other != waiters.end())
    deed += fmt::format(", while {} waits at {}", other->threadName(firstLane(other->mask)),
                        nameLine(machine, other->instruction()));
  else
    deed += ": too few threads are left to arrive";
  undefined(first, firstLane(first.mask), "deadlock", deed);
}

}  // namespace gpu_reduce::ptx::interpreter
