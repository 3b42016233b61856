#include "languages/ptx/interpreter/access.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// Beyond this distance from every allocation, an address is given as a number.
constexpr uint64_t kNearGlobal = uint64_t{1} << 36, kNearSmall = 1 << 20;

constexpr std::string_view kInvariantAdvice =
    "; __ldg, ld.global.nc and ldu are only for data that the whole launch leaves alone";
constexpr std::string_view kLockstepAdvice =
    ". The lanes of a warp need not run in lockstep; add __syncwarp() between the two";

/// Why two accesses race, by the narrower of their scopes.
constexpr std::string_view kUnordered[] = {"nothing orders the two",
                                           "the scope .cta does not reach across blocks",
                                           "the scope .cluster does not reach across clusters", ""};

/// The rule and the words for an operation in flight, by Agent::Kind.
constexpr std::pair<std::string_view, std::string_view> kUnawaited[] = {
    {"async-copy", "a copy that was not waited for"},
    {"async-copy", "a copy that no cp.async.bulk.wait_group has waited for"},
    {"async-product", "a product that no wgmma.wait_group has waited for"},
    {"async-copy", "a copy whose mbarrier has not been seen to complete"}};

/// By Proxy.
constexpr std::string_view kProxyFences[] = {"fence.proxy.async",
                                             "fence.proxy.tensormap::generic.acquire"};

bool isOfWarp(const Event& event, const Warp& warp) {
  return event.block == warp.block->index && event.warp == warp.index;
}

std::string_view nameOf(Space space) {
  switch (space) {
    case Space::Shared: return "shared";
    case Space::Local: return "local";
    case Space::Const: return "constant";
    case Space::Param: return "parameter";
    default: return "global";
  }
}

bool isNear(const Allocation& allocation, Space space, uint64_t address) {
  const uint64_t distance = space == Space::Global ? kNearGlobal : kNearSmall;
  return address - allocation.base + distance < allocation.size + 2 * distance;
}

}  // namespace

uint32_t kernelPosition(const Path& path) {
  uint32_t position = path.last;
  for (const Frame* frame = path.frame.get(); frame->caller; frame = frame->caller.get())
    position = frame->callSite;
  return position;
}

Access::Access(const Context& context, const AccessMode& mode) : context_(context), mode_(mode) {
  if (mode.scope != Scope::Weak && (mode.atomic || !mode.writes))
    ++context.warp.idlePolls;
}

/// Variables of frames have addresses relative to their frame, and so does the place then.
bool Access::findOnStack(Place& place, uint32_t size) const {
  for (Frame* frame = &context_.frame(); frame; frame = frame->caller.get()) {
    if (place.address - frame->base < frame->routine.extent()) {
      place.address -= frame->base;
      place.allocation = nearest(frame->routine.variables(), place.address);
      place.storage = &frame->stack;
      place.offset = place.lane * frame->routine.frameBytes();
      return place.allocation->holds(place.address, size);
    }
    for (StackObject& object : frame->objects) {
      if (hasLane(object.lanes, place.lane) &&
          place.address - object.allocation.base < object.allocation.size + 0x8000) {
        place.allocation = &object.allocation;
        place.storage = &object.storage;
        place.offset = place.lane * alignUp(object.allocation.size, sizeof(uint64_t));
        return place.allocation->holds(place.address, size);
      }
    }
  }
  return false;
}

/// For shared memory. Makes the address that which its owner would use.
void Access::findOwner(Place& place) const {
  place.owner = &context_.block();
  const std::optional<uint32_t> rank = context_.machine.memory.rankIn(place.address);
  if (!rank)
    return;
  const std::vector<Block*>& blocks = place.owner->cluster->blocks;
  const std::string_view deed = mode_.writes ? "writes" : "reads";
  if (*rank >= blocks.size())
    undefined(context_, place.lane, "out-of-bounds",
              fmt::format("{} the shared memory of rank {} in a cluster of {}", deed, *rank,
                          blocks.size()));
  place.owner = blocks[*rank];
  place.address = ownAddress(place.address);
  if (place.owner->liveWarps == 0)
    undefined(context_, place.lane, "exited-block",
              fmt::format("{} the shared memory of rank {}, whose threads have all exited; add a "
                          "barrier of the cluster before they do",
                          deed, *rank));
}

Place Access::locate(unsigned lane, uint64_t address, uint32_t size) {
  Place place{lane, mode_.space == Space::Generic ? spaceOf(address) : mode_.space, address};
  if (place.space != Space::Global)
    place.address &= lowBits(32);
  // The parameters of device functions are on the stack.
  if (place.space == Space::Param && place.address >= kStackStart)
    place.space = Space::Local;
  if (place.space == Space::Shared)
    findOwner(place);

  if (place.space == Space::Local) {
    if (!findOnStack(place, size))
      refuse(place, size, "out-of-bounds");
  } else {
    if (place.space != recentSpace_ || !recent_->holds(place.address, size)) {
      place.allocation = nearest(context_.machine.memory.allocations(place.space), place.address);
      if (!place.allocation || !place.allocation->holds(place.address, size))
        refuse(place, size, "out-of-bounds");
      if (place.allocation->kind == Allocation::Kind::Freed)
        refuse(place, size, "use-after-free");
      if (mode_.writes && !place.isCommon())
        refuse(place, size, "read-only");
      // In cooperative groups' tiles, one lane acquires for all and tells them with a shuffle.
      if (place.allocation->kind == Allocation::Kind::Reserved)
        context_.machine.races.pool(context_.warp);
      recent_ = place.allocation;
      recentSpace_ = place.space;
    }
    place.allocation = recent_;
    place.storage = recent_->storage ? recent_->storage : &place.owner->shared;
  }
  if ((address & (mode_.size - 1)) != 0)
    refuse(place, size, "misaligned");
  place.offset += place.allocation->offset + place.address - place.allocation->base;

  Observer* observer = context_.machine.options.observer;
  if (observer && place.allocation->kind == Allocation::Kind::Buffer)
    observer->accessed(context_.instruction(),
                       {context_.block().index, context_.warp.firstThread() + lane,
                        place.allocation->index, place.offset, size, mode_.writes});
  else if (observer && place.owner == &context_.block())
    observer->accessedShared(context_.instruction(),
                             {context_.block().index, context_.warp.firstThread() + lane, 0,
                              place.offset, size, mode_.writes});
  return place;
}

void Access::refuse(const Place& place, uint32_t size, std::string_view rule) const {
  // The hardware has the rank in a shared address, and some code counts on where.
  const bool mayNameRank =
      context_.block().cluster->blocks.size() > 1 &&
      !(place.allocation && isNear(*place.allocation, place.space, place.address));
  if (place.space == Space::Shared && (place.address - kReservedShared < kNearSmall || mayNameRank))
    unsupported(context_.machine, context_.instruction());
  std::string where;
  if (place.allocation && isNear(*place.allocation, place.space, place.address))
    where = nameAddress(context_.machine, *place.allocation, place.address);
  else if (place.space == Space::Local && place.address >= kStackStart &&
           place.address < context_.warp.stackTop)
    where = "the stack frame of a call that has returned";
  else
    where = fmt::format("{} address {:#x}, where nothing is", nameOf(place.space), place.address);
  undefined(context_, place.lane, rule,
            fmt::format("{} {} byte{} at {}", mode_.writes ? "writes" : "reads", size,
                        size == 1 ? "" : "s", where));
}

std::string Access::describe(const Place& place, AccessId other) const {
  const Machine& machine = context_.machine;
  const Event& event = machine.races.eventOf(other);
  return fmt::format("{} {}, which {} {} at {}", mode_.writes ? "writes" : "reads",
                     nameAddress(machine, *place.allocation, place.address),
                     nameThread(machine, event.block, machine.races.threadOf(other)),
                     event.writes ? "writes" : "reads", nameLine(machine, *event.instruction));
}

void Access::reportRace(const Place& place, const Conflicts& conflicts) const {
  const Event& other = context_.machine.races.eventOf(conflicts.race);
  const std::string deed = describe(place, conflicts.race);
  if (context_.machine.races.isInFlight(other)) {
    const auto& [rule, advice] = kUnawaited[static_cast<size_t>(other.agent.kind())];
    undefined(context_, place.lane, rule, fmt::format("{} with {}", deed, advice));
  }
  if (mode_.isInvariant && place.space == Space::Global)
    undefined(context_, place.lane, "read-only-load", deed + std::string(kInvariantAdvice));
  const bool countsOnLockstep =
      isOfWarp(other, context_.warp) && other.instruction != &context_.instruction();
  undefined(context_, place.lane, "race",
            fmt::format("{}; {}{}", deed,
                        kUnordered[static_cast<size_t>(std::min(other.scope, mode_.scope))],
                        countsOnLockstep ? kLockstepAdvice : ""));
}

/// Any fence in the cluster counts, since real kernels have it on either side of their barrier.
/// What cp.async wrote needs none: Triton gives that to wgmma as it is.
void Access::checkProxy(const Place& place) const {
  const Page& page = place.storage->pageAt(place.offset);
  const AccessId write = page.histories[place.offset % Page::kSize >> page.grain].lastWrite();
  const Event& event = context_.machine.races.eventOf(write);
  if (write != 0 && !event.agent && event.time >= context_.block().cluster->fencedAt(*mode_.proxy))
    undefined(context_, place.lane, "proxy-fence",
              fmt::format("{}, with no {} between the two", describe(place, write),
                          kProxyFences[static_cast<size_t>(*mode_.proxy)]));
}

AccessId Access::begin() {
  Races& races = context_.machine.races;
  first_ = races.begin(context_.warp, context_.step,
                       {.agent = mode_.agent,
                        .scope = mode_.scope,
                        .writes = mode_.writes,
                        .atomic = mode_.atomic,
                        .compares = mode_.compares,
                        .wholeWarp = mode_.wholeWarp,
                        .isVolatile = mode_.isVolatile,
                        .isInvariant = mode_.isInvariant});
  if (mode_.agent && mode_.agent.kind() != Agent::Kind::Copies)
    context_.block().cluster->latestOperations[mode_.agent.id()] = first_;
  if (mode_.releases)
    races.tick();
  if (mode_.writes)
    noteStore();
  return first_;
}

void Access::noteStore() {
  auto& stores = context_.warp.stores;
  const uint32_t position = kernelPosition(context_.path);
  const auto found = std::ranges::find(stores, position, &std::pair<uint32_t, LaneMask>::first);
  if (found == stores.end())
    stores.emplace_back(position, context_.mask);
  else
    found->second |= context_.mask;
}

inline void Access::settle(const Place& place, const Conflicts& conflicts) {
  if (conflicts.race != 0)
    reportRace(place, conflicts);
  if (conflicts.idiom)
    context_.machine.tolerate(*conflicts.idiom, context_.instruction());
  if (conflicts.rivalRead != 0 || conflicts.rivalWrite != 0)
    markRivals(place, conflicts);
}

/// Whether this and the rival are a volatile load and store by lanes of one warp. Notes the load.
bool Access::needsLockstep(const Place& place, AccessId rival) {
  Machine& machine = context_.machine;
  const Event& other = machine.races.eventOf(rival);
  if (rival == 0 || !mode_.isVolatile || !other.isVolatile || other.writes == mode_.writes ||
      !isOfWarp(other, context_.warp) || other.time < context_.warp.exchangedAt)
    return false;
  const Instruction* load = mode_.writes ? other.instruction : &context_.instruction();
  if (!machine.contention.lockstep.contains(load))
    machine.contention.lockstep[load] = diagnose(
        machine, context_.instruction(), "race",
        fmt::format("{} {}, and the output depends on which comes first{}",
                    context_.threadName(place.lane), describe(place, rival), kLockstepAdvice));
  return true;
}

/// What the reading ones among rival instructions get depends on the schedule.
void Access::markRivals(const Place& place, Conflicts conflicts) {
  Machine& machine = context_.machine;
  std::set<const Instruction*>& contended = machine.contention.reads;
  machine.markOpen(context_.instruction());
  if (conflicts.rivalRead != 0 && !needsLockstep(place, conflicts.rivalRead))
    contended.insert(machine.races.eventOf(conflicts.rivalRead).instruction);
  if (conflicts.rivalWrite == 0 || needsLockstep(place, conflicts.rivalWrite))
    return;
  if (const Event& rival = machine.races.eventOf(conflicts.rivalWrite); rival.atomic)
    contended.insert(rival.instruction);
  if (!context_.step.contended && (mode_.atomic || !mode_.writes)) {
    context_.step.contended = true;
    contended.insert(context_.step.instruction);
  }
}

Datum Access::peek(const Place& place, unsigned size) {
  Machine& machine = context_.machine;
  if (machine.loops.isWatching())
    machine.loops.loaded(context_, place, size, mode_.scope);
  Datum datum = place.storage->load(place.offset, size);
  if (datum.undefined != 0 && !datum.origin)
    datum.origin = context_.step.instruction;
  if (mode_.scope != Scope::Weak && place.isCommon())
    machine.races.observe(context_.warp, place.lane, place.channel(), mode_.scope, mode_.acquires);
  return datum;
}

Datum Access::load(const Place& place, unsigned size) {
  if (place.isCommon())
    settle(place, context_.machine.races.read(context_.warp, idOf(place.lane),
                                              place.storage->pageAt(place.offset),
                                              place.offset % Page::kSize, size));
  if (mode_.proxy && place.isCommon())
    checkProxy(place);
  Datum datum = peek(place, size);
  // What is contended about an asynchronous copy is its mbarrier, and not its data.
  datum.unspecified |= context_.step.contended && !mode_.agent;
  return datum;
}

Datum Access::loadPadded(const Place& place, unsigned size, uint64_t present) {
  if (present >= size)
    return load(place, size);
  Datum word;
  for (unsigned byte = 0; byte < present; ++byte) {
    const Datum part = load(place + byte, 1);
    word = {word.bits | part.bits << (8 * byte), word.undefined | part.undefined << (8 * byte),
            word.unspecified || part.unspecified, part.origin ? part.origin : word.origin};
  }
  return word;
}

const Instruction* Access::update(const Place& place, unsigned size, const Datum& datum) {
  Machine& machine = context_.machine;
  const Datum old = place.storage->load(place.offset, size);
  const uint64_t differences =
      ((old.bits ^ datum.bits) & ~old.undefined) | (old.undefined ^ datum.undefined);
  const bool silent = (differences & lowBits(8 * size)) == 0;
  if (machine.loops.isWatching())
    machine.loops.stored(context_, place, size, silent);
  place.storage->store(place.offset, size, datum);
  if (!place.isCommon())
    return nullptr;

  if (!silent) {
    context_.warp.idlePolls = 0;
    ++machine.changes;
  }
  const Conflicts conflicts =
      machine.races.write(context_.warp, idOf(place.lane), place.storage->pageAt(place.offset),
                          place.offset % Page::kSize, size, silent);
  settle(place, conflicts);
  if (mode_.scope != Scope::Weak)
    machine.races.publish(context_.warp, place.lane, place.channel(), mode_.scope, mode_.releases);
  const bool equalStores = silent && !mode_.atomic && !old.unspecified;
  if (conflicts.rivalWrite == 0 || equalStores)
    return nullptr;
  return machine.races.eventOf(conflicts.rivalWrite).instruction;
}

void Access::store(const Place& place, unsigned size, const Datum& datum) {
  // Which of two rival writes comes last is open.
  if (update(place, size, datum))
    place.storage->store(place.offset, size, {datum.bits, datum.undefined, true, datum.origin});
}

}  // namespace gpu_reduce::ptx::interpreter
