#include "oracles/validity/offload/device/loops.h"

#include <cstring>

namespace gpu_reduce::offload {
namespace {

/// So many are followed in one iteration: the first few, and the latest.
constexpr size_t kRewriteLimit = 16;

uint32_t valueOf(Bytes cell) {
  uint32_t value = 0;
  std::memcpy(&value, cell.data(), cell.size());
  return value;
}

}  // namespace

int Loops::Loop::variableAt(Address address) const {
  for (const Watched& each : watched)
    if (each.bytes.contains(address))
      return each.variable;
  return -1;
}

bool Loops::Loop::shares(Address address) const {
  const Bytes ownAndCallees{Address(__builtin_frame_address(0)), frame.end};
  if (std::ranges::any_of(ofThread, [&](Bytes block) { return block.contains(address); }))
    return false;
  return !ownAndCallees.contains(address) || (frame.contains(address) && variableAt(address) >= 0);
}

void Loops::beginIteration(int loop, Bytes frame) {
  const size_t depth = std::ranges::find(active_, loop, &Loop::number) - active_.begin();
  if (depth == active_.size()) {
    nextPhase();
    active_.push_back({.number = loop,
                       .start = now_ + 1,
                       .frame = frame,
                       .ofThread = ofThread_.value_or(std::vector<Bytes>())});
  }
  keep(depth + 1);
  active_.back().iterationStart = ++now_;
}

void Loops::watch(int variable, Bytes bytes) {
  Loop& loop = active_.back();
  if (loop.start != loop.iterationStart)
    return;
  loop.watched.push_back({variable, bytes});
  // Each gang has its own copy of a local, and in that only what its own iterations wrote.
  if (active_.size() == 2 && active_[0].number == kGangs && active_[0].variableAt(bytes.begin) < 0)
    active_[0].watched.push_back({variable, bytes});
}

void Loops::leave(int loop) {
  keep(std::ranges::find(active_, loop, &Loop::number) - active_.begin());
  nextPhase();
}

void Loops::leaveRegion() {
  keep(0);
  regionStack_.reset();
}

void Loops::beginGangs(Bytes frame) {
  if (!regionStack_)
    return;
  if (active_.empty()) {
    ++now_;
    active_.push_back({kGangs, now_, now_, {frame.begin, *regionStack_}});
  }
  if (Loop& gangs = active_[0]; gangs.number == kGangs)
    gangs.frame.begin = std::min(gangs.frame.begin, frame.begin);
}

void Loops::enterFunction(Bytes frame) {
  if (!active_.empty())
    std::erase_if(active_[0].watched, [&](const Watched& each) {
      return isLocalToGangs(each.bytes.begin) && each.bytes.begin < frame.end;
    });
}

/// The outermost loops of a region, and the stretches between them, count as iterations of kGangs.
void Loops::nextPhase() {
  if (active_.size() == 1 && active_[0].number == kGangs)
    active_[0].iterationStart = ++now_;
}

void Loops::keep(size_t count) {
  settleRewrites();
  active_.resize(std::min(count, active_.size()));
}

void Loops::settleRewrites() {
  for (Rewrite& rewrite : rewrites_) {
    if (valueOf(rewrite.bytes) == rewrite.before)
      rewrite.event.kind = Event::Kind::SameWrite;
    log_.add(rewrite.event);
  }
  rewrites_.clear();
}

void Loops::allocate(Bytes block) {
  forget(block);
  if (ofThread_)
    ofThread_->push_back(block);
}

void Loops::forget(Bytes bytes) {
  if (ofThread_)
    std::erase_if(*ofThread_, [&](Bytes block) { return bytes.contains(block); });
  std::erase_if(rewrites_, [&](const Rewrite& rewrite) { return bytes.contains(rewrite.bytes); });
  if (!active_.empty())
    shadow_.clear(bytes);
}

const Loops::Loop* Loops::carrier(Stamp stamp, Address address) const {
  for (const Loop& loop : active_)
    if (loop.start <= stamp.time && stamp.time < loop.iterationStart && loop.shares(address))
      return &loop;
  return nullptr;
}

bool Loops::isLocalToGangs(Address address) const {
  return active_[0].number == kGangs && active_[0].frame.contains(address);
}

Event Loops::conflict(const Loop& loop, const Access& access, Stamp earlier) const {
  return {.kind = loop.number == kGangs ? Event::Kind::GangOrder : Event::Kind::Dependence,
          .site = access.site,
          .earlier = earlier.site,
          .loop = loop.number,
          .variable = loop.variableAt(access.bytes.begin),
          .isLocal = loop.frame.contains(access.bytes.begin),
          .isOnHost = !regionStack_};
}

void Loops::read(const Access& access, Cell& cell) {
  if (const Loop* loop = carrier(cell.write, access.bytes.begin))
    log_.add(conflict(*loop, access, cell.write));
  // Whatever conflicts with this read also conflicts with one of an earlier iteration.
  if (!carrier(cell.read, access.bytes.begin))
    cell.read = {now_, access.site};
}

void Loops::write(const Access& access, Cell& cell, Bytes bytes) {
  const Loop& innermost = active_.back();
  const bool isOwn = isLocalToGangs(bytes.begin);
  const auto rival = [&](Stamp stamp) {
    const Loop* loop = carrier(stamp, bytes.begin);
    return loop && loop->number == kGangs && isOwn ? nullptr : loop;
  };
  if (const Loop* loop = rival(cell.write); loop && loop->number != kGangs) {
    Event event = conflict(*loop, access, cell.write);
    event.kind = Event::Kind::Overwrite;
    if (rewrites_.size() == kRewriteLimit)
      rewrites_.erase(rewrites_.begin() + kRewriteLimit / 2);
    if (!log_.has(event))
      rewrites_.push_back({event, bytes, valueOf(bytes)});
  } else if (loop) {
    log_.add(conflict(*loop, access, cell.write));
  } else if (const Loop* reader = rival(cell.read)) {
    log_.add(conflict(*reader, access, cell.read));
  } else if (innermost.number == kGangs && !isOwn && cell.read.time >= innermost.start) {
    log_.add(conflict(innermost, access, cell.read));  // Every gang does this update.
  }
  cell = {.write = {now_, access.site}};
}

void Loops::writeAtomically(const Access& access, Cell& cell) {
  checkMixture(access, cell.write);
  checkMixture(access, cell.read);
  if (!carrier(cell.atomicWrite, access.bytes.begin))
    cell.atomicWrite = {now_, access.site};
  if (active_.back().number == kGangs && !isLocalToGangs(access.bytes.begin))
    log_.add(conflict(active_.back(), access, {now_, access.site}));  // Every gang does it.
}

void Loops::checkMixture(const Access& access, Stamp earlier) {
  const Loop* loop = carrier(earlier, access.bytes.begin);
  if (!loop || !regionStack_)
    return;
  Event event = conflict(*loop, access, earlier);
  if (event.kind == Event::Kind::Dependence)
    event.kind = Event::Kind::Unprotected;
  log_.add(event);
}

void Loops::observe(const Access& access) {
  // An iteration may put back what it has overwritten, as with a scratch array that it clears.
  std::erase_if(rewrites_, [&](const Rewrite& rewrite) {
    const bool hasChanged = valueOf(rewrite.bytes) != rewrite.before;
    if (hasChanged)
      log_.add(rewrite.event);
    return hasChanged;
  });
  const auto shares = [&](const Loop& loop) { return loop.shares(access.bytes.begin); };
  if ((access.isAtomic && !access.isWrite) || std::ranges::none_of(active_, shares))
    return;
  shadow_.forEach(access.bytes, [&](Cell& cell, Bytes bytes) {
    if (access.isAtomic)
      return writeAtomically(access, cell);
    checkMixture(access, cell.atomicWrite);
    if (access.isWrite)
      write(access, cell, bytes);
    else
      read(access, cell);
  });
}

}  // namespace gpu_reduce::offload
