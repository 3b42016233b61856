#include "languages/ptx/interpreter/races.h"

#include <utility>

#include "languages/ptx/interpreter/stop.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// They take over a gibibyte.
constexpr size_t kMostEvents = 1 << 25;
/// How many writers of an equal value a read looks through before it assumes the best.
constexpr unsigned kMostEqualWriters = 64;

void refine(Page& page, uint8_t grain) {
  std::vector<History> finer(page.bytes.size() >> grain);
  if (!page.histories.empty())
    for (size_t index = 0; index < finer.size(); ++index)
      finer[index] = page.histories[index >> (page.grain - grain)];
  page.histories = std::move(finer);
  page.grain = grain;
}

inline std::span<History> historiesOf(Page& page, size_t at, unsigned size) {
  if (page.histories.empty() || size < 1U << page.grain)
    refine(page, std::min<int>(page.grain, std::countr_zero(size)));
  return {&page.histories[at >> page.grain], size >> page.grain};
}

/// Compilers and CUDA's guide alike start a compare-and-swap loop with a plain load, whose value
/// is only a first guess.
bool isGuess(const Event& read, const Event& write) { return !read.writes && write.compares; }

/// A shuffle or a vote orders no writes, but a value that was read before it stays read.
bool isReadBeforeExchange(const Event& event, const Warp& warp) {
  return !event.writes && !event.agent && event.block == warp.block->index &&
         event.warp == warp.index && event.time < warp.exchangedAt;
}

/// Whether a lane has acquired what the remaining arguments say, as Clock::covers takes them.
inline bool knows(const Warp& warp, unsigned lane, uint64_t block, uint32_t ofWarp, LaneMask lanes,
                  Time time) {
  const auto covers = [&](const Clock& clock) {
    return !clock.empty() && clock.covers(block, ofWarp, lanes, time);
  };
  return covers(warp.block->known) || (!warp.known.empty() && covers(warp.known[lane]));
}

/// No wgmma completes before all its warps have come to it, so what they read before stays read.
/// One thread may therefore release a tile for its whole warpgroup, as CUTLASS's do.
bool isReadBeforeProduct(const Event& event, const Warp& warp, unsigned lane) {
  const Agent products(Agent::Kind::Products, event.block, event.warp / kWarpsInGroup);
  return !event.writes && !event.agent && knows(warp, lane, products.id(), 0, 0, event.time);
}

std::span<const Scope> scopesWithin(Scope scope) {
  return std::span(kStrongScopes).first(static_cast<size_t>(scope));
}

/// A cluster of one block needs no clocks of its own.
bool isTelling(Scope scope, const Block& block) {
  return scope != Scope::Cluster || block.cluster->blocks.size() > 1;
}

}  // namespace

AccessId Races::add(const Event& event) {
  if (events_.size() == kMostEvents)
    throw Stop{Execution::Status::OutOfSteps,
               {"out-of-steps", "the kernel makes more accesses than the interpreter can follow"}};
  events_.push_back(event);
  return (events_.size() - 1) * kWarpSize;
}

AccessId Races::begin(const Warp& warp, Step& step, Event event) {
  event.instruction = step.instruction;
  event.block = warp.block->index;
  event.warp = warp.index;
  event.time = now_;
  if (eventOf(step.lastEvent) != event)
    step.lastEvent = add(event);
  return step.lastEvent;
}

inline bool Races::precedes(AccessId earlier, const Warp& warp, AccessId access) const {
  const Event& event = eventOf(earlier);
  const Block& block = *warp.block;
  const unsigned lane = access % kWarpSize, earlierLane = earlier % kWarpSize;
  if (event.agent) {
    const auto isAwaitedBy = [&](unsigned waiter) {
      return knows(warp, waiter, event.agent.id(), 0, event.wholeWarp ? 0 : laneBit(earlierLane),
                   event.time);
    };
    return isAwaitedBy(lane) || (eventOf(access).wholeWarp && isAwaitedBy(earlierLane));
  }
  if (event.block == block.index) {
    if (event.time < block.metAt)
      return true;
    if (event.warp == warp.index &&
        (earlierLane == lane || event.wholeWarp || eventOf(access).wholeWarp))
      return true;
  }
  return knows(warp, lane, event.block, event.warp, laneBit(earlierLane), event.time);
}

bool Races::morallyStrong(const Event& a, const Event& b) const {
  const Scope scope = std::min(a.scope, b.scope);
  if (scope == Scope::Cluster)
    return clusters_.clusterOf(a.block) == clusters_.clusterOf(b.block);
  return scope == Scope::Device || (scope == Scope::Block && a.block == b.block);
}

bool Races::anyWriterPrecedes(AccessId write, const Warp& warp, AccessId access) const {
  for (unsigned count = 0; write != 0; write = eventOf(write).alsoBy)
    if (precedes(write, warp, access) || ++count == kMostEqualWriters)
      return true;
  return false;
}

inline void Races::check(AccessId earlier, bool wrote, const Warp& warp, AccessId access,
                         Conflicts& found) const {
  if (earlier == 0)
    return;
  const Event &before = eventOf(earlier), &event = eventOf(access);
  const bool ordered = precedes(earlier, warp, access);
  // Atomics that synchronise with each other still run in any order. Only a barrier fixes it.
  const bool fixed =
      ordered && (!before.atomic || !event.atomic ||
                  (before.block == event.block &&
                   (before.time < warp.block->metAt || threadOf(earlier) == threadOf(access))));
  if (before.isInvariant)
    found.idiom = Idiom::WriteAfterInvariantLoad;
  if (fixed)
    return;
  if (!ordered && isReadBeforeExchange(before, warp)) {
    found.idiom = found.idiom.value_or(Idiom::WriteAfterExchange);
    return;
  }
  if (!ordered && isReadBeforeProduct(before, warp, access % kWarpSize))
    return;
  if (morallyStrong(before, event) || isGuess(before, event) || isGuess(event, before)) {
    (wrote ? found.rivalWrite : found.rivalRead) = earlier;
    if (!morallyStrong(before, event))
      found.idiom = Idiom::PlainGuess;
  } else if (!ordered) {
    found.race = earlier;
  }
}

/// Keeps two reads that are unordered, so that a write by either thread meets the other's.
inline void Races::recordRead(History& history, const Warp& warp, AccessId access) const {
  auto& [first, second] = history.reads;
  const auto supersedes = [&](AccessId read) {
    return read == 0 ||
           (eventOf(access).scope <= eventOf(read).scope &&
            (precedes(read, warp, access) || isReadBeforeExchange(eventOf(read), warp)));
  };
  if (supersedes(first))
    first = access;
  else
    second = access;
}

Conflicts Races::read(const Warp& warp, AccessId access, Page& page, size_t at,
                      unsigned size) const {
  Conflicts found;
  for (History& history : historiesOf(page, at, size)) {
    if (const AccessId write = std::max(history.weakWrite, history.strongWrite);
        write != 0 && eventOf(access).isInvariant)
      return {write};
    if (history.weakWrite != 0 && !anyWriterPrecedes(history.weakWrite, warp, access))
      return {history.weakWrite};
    if (history.strongWrite != 0)
      check(history.strongWrite, true, warp, access, found);
    recordRead(history, warp, access);
  }
  return found;
}

/// Unordered writes of one value do not race. They form a chain, and a read may follow any of them.
bool Races::joinEqualWrite(History& history, const Warp& warp, AccessId access) {
  if (history.weakWrite == 0)
    return false;
  const Event& before = eventOf(history.weakWrite);
  Event event = eventOf(access);
  if (event.atomic || (event.agent ? !before.agent : isInFlight(before)))
    return false;
  const bool sameWarp = before.block == event.block && before.warp == event.warp;
  if (before.alsoBy != 0 && sameWarp && before.time >= warp.block->metAt &&
      before.agent == event.agent)
    return true;
  if (precedes(history.weakWrite, warp, access))
    return false;
  event.alsoBy = history.weakWrite;
  event.wholeWarp = true;
  event.scope = Scope::Weak;
  history.weakWrite = add(event) + access % kWarpSize;
  return true;
}

Conflicts Races::write(const Warp& warp, AccessId access, Page& page, size_t at, unsigned size,
                       bool silent) {
  Conflicts found;
  for (History& history : historiesOf(page, at, size)) {
    const bool isWeak = eventOf(access).scope == Scope::Weak;
    if (!history.empty()) {
      if (silent && joinEqualWrite(history, warp, access)) {
        found.idiom = Idiom::EqualWrites;
        continue;
      }
      for (const AccessId read : history.reads)
        check(read, false, warp, access, found);
      if (!silent || !isWeak)
        check(history.strongWrite, true, warp, access, found);
      check(history.weakWrite, true, warp, access, found);
    }
    if (isWeak)
      history = {.weakWrite = access};
    else
      history.strongWrite = access;
  }
  return found;
}

bool Races::isInFlight(const Event& event) const {
  if (!event.agent)
    return false;
  const auto awaited = awaited_.find(event.agent.id());
  return awaited == awaited_.end() || event.time >= awaited->second;
}

Clock Races::release(const Warp& warp, LaneMask lanes) const {
  const Block& block = *warp.block;
  Clock clock = block.known;
  if (!warp.known.empty())
    for (const unsigned lane : EachLane(lanes))
      if (!hasLane(lanes << 1, lane) || warp.known[lane] != warp.known[lane - 1])
        clock.add(warp.known[lane]);
  if (block.metAt != 0)
    clock.add({block.index, Clock::kAllWarps, kAllLanes, block.metAt});
  clock.add({block.index, warp.index, lanes, now_});
  return clock;
}

void Races::acquire(Warp& warp, LaneMask lanes, const Clock& clock) {
  if (clock.empty())
    return;
  warp.known.resize(kWarpSize);
  for (const unsigned lane : EachLane(lanes))
    joiner_.add(warp.known[lane], clock);
}

void Races::pool(Warp& warp) {
  Clock all;
  for (const Clock& known : warp.known)
    joiner_.add(all, known);
  std::ranges::fill(warp.known, all);
}

void Races::noteAwaited(Agent agent, Time time) {
  Time& latest = awaited_[agent.id()];
  latest = std::max(latest, time);
}

void Races::await(Warp& warp, LaneMask lanes, Agent agent, Time time) {
  noteAwaited(agent, time);
  if (agent.kind() == Agent::Kind::Products) {
    Clock done;
    done.add(agent.before(time));
    return acquire(warp, lanes, done);
  }
  warp.known.resize(kWarpSize);
  for (const unsigned lane : EachLane(lanes))
    warp.known[lane].add(agent.before(time, laneBit(lane)));
}

bool Races::hasAwaited(const Warp& warp, unsigned lane, Agent agent, Time time) {
  return knows(warp, lane, agent.id(), 0, 0, time - 1);
}

void Races::meet(Block& block) {
  block.metAt = tick();
  for (Warp& warp : block.warps) {
    for (const Clock& known : warp.known)
      joiner_.add(block.known, known);
    warp.known.clear();
  }
  // NVIDIA's own last-block reduction has no fence between its atomic and its barrier.
  for (const Scope scope : kStrongScopes)
    if (scope != Scope::Block || block.cluster->blocks.size() > 1)
      block.known.add(block.observed[scope]);
  block.observed = {};
}

void Races::fence(Warp& warp, LaneMask lanes, Scope scope) {
  Block& block = *warp.block;
  tick();
  for (const Scope within : scopesWithin(scope))
    acquire(warp, lanes, block.observed[within]);
  const Clock released = release(warp, lanes);
  for (const Scope within : scopesWithin(scope))
    if (isTelling(within, block))
      block.fenced[within].add(released);
}

Releases& Races::releasesAt(Scope scope, Block& block) {
  if (scope == Scope::Device)
    return released_;
  return scope == Scope::Cluster ? block.cluster->released : block.released;
}

void Races::observe(Warp& warp, unsigned lane, Channel channel, Scope scope, bool acquires) {
  Block& block = *warp.block;
  for (const Scope within : scopesWithin(channel.owner ? Scope::Block : scope)) {
    const Releases& released = releasesAt(within, channel.owner ? *channel.owner : block);
    const auto found = released.find(channel.address);
    if (found == released.end())
      continue;
    if (acquires)
      acquire(warp, laneBit(lane), found->second);
    else
      joiner_.add(block.observed[within], found->second);
  }
}

void Races::publish(Warp& warp, unsigned lane, Channel channel, Scope scope, bool releases) {
  Block& block = *warp.block;
  const Clock own = releases ? release(warp, laneBit(lane)) : Clock();
  for (const Scope within : scopesWithin(channel.owner ? Scope::Block : scope)) {
    Releases& released = releasesAt(within, channel.owner ? *channel.owner : block);
    for (const Clock* clock : {&std::as_const(block.fenced[within]), &own})
      if (!clock->empty() && isTelling(within, block))
        joiner_.add(released[channel.address], *clock);
  }
}

}  // namespace gpu_reduce::ptx::interpreter
