#include "languages/ptx/interpreter/races.h"

#include "languages/ptx/interpreter/stop.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// A gibibyte of them.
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

bool morallyStrong(const Event& a, const Event& b) {
  return std::min(a.scope, b.scope) >= (a.block == b.block ? Scope::Block : Scope::Device);
}

/// Compilers and CUDA's guide alike start a compare-and-swap loop with a plain load, whose value
/// is only a first guess.
bool isGuess(const Event& read, const Event& write) { return !read.writes && write.compares; }

/// A shuffle or a vote orders no writes, but a value that was read before it stays read.
bool isReadBeforeExchange(const Event& event, const Warp& warp) {
  return !event.writes && event.block == warp.block->index && event.warp == warp.index &&
         event.time < warp.exchangedAt;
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
  if (event.inFlight)
    return false;
  if (event.block == block.index) {
    if (event.time < block.metAt)
      return true;
    if (event.warp == warp.index &&
        (earlierLane == lane || event.wholeWarp || eventOf(access).wholeWarp))
      return true;
  }
  const auto covers = [&](const Clock& clock) {
    return !clock.empty() && clock.covers(event.block, event.warp, earlierLane, event.time);
  };
  return covers(block.known) || (!warp.known.empty() && covers(warp.known[lane]));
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
  if (event.atomic || before.inFlight != event.inFlight)
    return false;
  const bool sameWarp = before.block == event.block && before.warp == event.warp;
  if (before.alsoBy != 0 && sameWarp && before.time >= warp.block->metAt)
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

void Races::land(AccessId access, Page& page, size_t at, unsigned size) const {
  for (History& history : historiesOf(page, at, size)) {
    const Event& copy = eventOf(history.weakWrite);
    // Of several threads that copied the same bytes, it is not known who may read them now.
    if (copy.inFlight)
      history.weakWrite = copy.alsoBy == 0 ? access : 0;
  }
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

void Races::meet(Block& block) {
  block.metAt = tick();
  for (Warp& warp : block.warps) {
    for (const Clock& known : warp.known)
      joiner_.add(block.known, known);
    warp.known.clear();
  }
  // NVIDIA's own last-block reduction has no fence between its atomic and its barrier.
  block.known.add(block.observed.device);
  block.observed = {};
}

void Races::fence(Warp& warp, LaneMask lanes, Scope scope) {
  Block& block = *warp.block;
  tick();
  acquire(warp, lanes, block.observed.block);
  if (scope == Scope::Device)
    acquire(warp, lanes, block.observed.device);
  const Clock released = release(warp, lanes);
  block.fenced.block.add(released);
  if (scope == Scope::Device)
    block.fenced.device.add(released);
}

void Races::observe(Warp& warp, unsigned lane, uint64_t address, Scope scope, bool acquires) {
  const auto take = [&](const std::unordered_map<uint64_t, Clock>& released, Clock& observed) {
    const auto found = released.find(address);
    if (found == released.end())
      return;
    if (acquires)
      acquire(warp, laneBit(lane), found->second);
    else
      joiner_.add(observed, found->second);
  };
  Block& block = *warp.block;
  take(block.released, block.observed.block);
  if (scope == Scope::Device)
    take(released_, block.observed.device);
}

void Races::publish(Warp& warp, unsigned lane, uint64_t address, Scope scope, bool releases) {
  const auto give = [&](std::unordered_map<uint64_t, Clock>& released, const Clock& clock) {
    if (!clock.empty())
      joiner_.add(released[address], clock);
  };
  Block& block = *warp.block;
  const Clock own = releases ? release(warp, laneBit(lane)) : Clock();
  give(block.released, block.fenced.block);
  give(block.released, own);
  if (scope == Scope::Device && spaceOf(address) == Space::Global) {
    give(released_, block.fenced.device);
    give(released_, own);
  }
}

}  // namespace gpu_reduce::ptx::interpreter
