#include "languages/ptx/interpreter/clock.h"

#include <algorithm>

namespace gpu_reduce::ptx::interpreter {
namespace {

/// Enough for every warp of a block.
constexpr size_t kMostEntries = 48;

bool implies(const Clock::Entry& a, const Clock::Entry& b) {
  return a.block == b.block && a.time >= b.time &&
         (a.warp == Clock::kAllWarps || (a.warp == b.warp && (b.lanes & ~a.lanes) == 0));
}

}  // namespace

bool Clock::Known::includes(const Entry& entry) const {
  return entry.time <= floor ||
         std::ranges::any_of(entries, [&](const Entry& own) { return implies(own, entry); });
}

void Clock::Known::insert(const Entry& entry) {
  Entry merged = entry;
  for (const Entry& own : entries)
    if (own.block == entry.block && own.warp == entry.warp && own.time == entry.time)
      merged.lanes |= own.lanes;
  entries.push_back(merged);
  if (entries.size() > kMostEntries) {
    const auto middle = entries.begin() + kMostEntries / 2;
    std::ranges::nth_element(entries, middle, {}, &Entry::time);
    floor = std::max(floor, middle->time);
  }
  std::erase_if(entries,
                [&](const Entry& own) { return own.time <= floor || implies(merged, own); });
  if (merged.time > floor)
    entries.push_back(merged);
}

bool Clock::covers(uint64_t block, uint32_t warp, LaneMask lanes, Time time) const {
  return known_ && known_->includes({block, warp, lanes, time + 1});
}

void Clock::add(const Entry& entry) {
  if (known_ && known_->includes(entry))
    return;
  Known grown = known_ ? *known_ : Known{};
  grown.insert(entry);
  known_ = std::make_shared<const Known>(std::move(grown));
}

void Clock::add(const Clock& other) {
  if (!other.known_ || other.known_ == known_)
    return;
  if (!known_) {
    known_ = other.known_;
    return;
  }
  const auto isKnown = [&](const Entry& entry) { return known_->includes(entry); };
  if (other.known_->floor <= known_->floor && std::ranges::all_of(other.known_->entries, isKnown))
    return;
  Known grown = *known_;
  grown.floor = std::max(grown.floor, other.known_->floor);
  for (const Entry& entry : other.known_->entries)
    if (!grown.includes(entry))
      grown.insert(entry);
  known_ = std::make_shared<const Known>(std::move(grown));
}

void ClockJoiner::add(Clock& clock, const Clock& other) {
  for (const Sum& sum : recent_) {
    if (sum.right == other && (sum.left == clock || sum.result == clock)) {
      clock = sum.result;
      return;
    }
  }
  Sum& sum = recent_[next_++ % recent_.size()];
  sum = {clock, other, clock};
  sum.result.add(other);
  clock = sum.result;
}

}  // namespace gpu_reduce::ptx::interpreter
