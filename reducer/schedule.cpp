#include "reducer/schedule.h"

#include <algorithm>
#include <bit>

#include "support/error.h"

namespace gpu_reduce {
namespace {

/// How much of a pass's record carries over to the next case.
constexpr double kMemory = 0.6;
/// What a proposal costs, in tests, if it is turned down without one.
constexpr double kProposalCost = 0.25;
/// What a win is worth even if it removes no unit.
constexpr double kLeastGain = 0.02;
/// A small step changes little of a case with more units, so the choices that failed before it
/// would fail again.
constexpr uint64_t kLargeCase = 1000;
/// With more units, a test costs in proportion to its candidate, and not what starting tools does.
constexpr uint64_t kHugeCase = 1 << 14;

}  // namespace

void Chunker::reset(std::vector<Edit> edits, PassInfo::Kind kind) {
  const bool finished = singlesGiven_ >= edits_.size();
  choices_ = kind != PassInfo::Kind::Chunks;
  edits_ = std::move(edits);
  weightBefore_.assign(1, 0);
  for (const Edit& edit : edits_)
    weightBefore_.push_back(weightBefore_.back() + edit.weight());
  singlesGiven_ = 0;
  if (finished)
    restart();
}

void Chunker::restart() {
  parts_ = 1;
  single_ = 0;
  part_ = 0;
}

size_t Chunker::boundary(size_t part) const {
  const size_t weight = weightBefore_.back() * part / parts_;
  return std::ranges::lower_bound(weightBefore_, weight) - weightBefore_.begin();
}

Edit Chunker::chunk(size_t begin, size_t end) const {
  Combination combination;
  for (size_t i = begin; i < end; ++i)
    combination.add(edits_[i]);
  return combination.merged();
}

std::optional<Edit> Chunker::nextChoice() {
  // Counting with the bits reversed visits 0, 1/2, 1/4, 3/4, 1/8 ... of the way.
  const size_t span = std::bit_ceil(edits_.size());
  while (singlesGiven_ < edits_.size()) {
    size_t index = 0;
    for (size_t bit = 1, count = part_++; bit < span; bit *= 2)
      index = 2 * index + ((count & bit) != 0);
    if (index < edits_.size()) {
      ++singlesGiven_;
      return edits_[index];
    }
  }
  return std::nullopt;
}

std::optional<Edit> Chunker::next() {
  if (choices_)
    return nextChoice();
  // Chunks of two rarely save a test, so go from about three straight to one.
  while (parts_ == 1 ? edits_.size() > 1 : parts_ * 3 <= edits_.size()) {
    const size_t begin = boundary(part_), end = boundary(part_ + 1);
    if (++part_ >= parts_) {
      parts_ *= 2;
      part_ = 0;
    }
    if (begin < end)
      return chunk(begin, end);
  }
  if (singlesGiven_ >= edits_.size())
    return std::nullopt;
  ++singlesGiven_;
  return edits_[single_++ % edits_.size()];
}

double Schedule::Entry::yield() const {
  return (pass.info.promise + record->gain) / (1 + record->cost);
}

std::optional<Edit> Schedule::Entry::next() {
  if (!std::exchange(loaded, true)) {
    std::vector<Edit> edits;
    try {
      edits = pass.edits();
    } catch (const Error&) {
      edits.clear();  // A pass that cannot read the case leaves it to the others.
    }
    record->chunker.reset(std::move(edits), pass.info.kind);
  }
  std::optional<Edit> edit = record->chunker.next();
  finished = !edit;
  return edit;
}

void Schedule::reset(std::vector<Pass> passes, uint64_t units) {
  entries_.clear();
  urgentPending_ = false;
  units_ = units;
  for (Pass& pass : passes) {
    Record& record = records_[pass.info.name];
    record.gain *= kMemory;
    record.cost *= kMemory;
    // What failed on a much larger case says little about this one.
    if (units <= record.unitsAtRestart / 4 * 3) {
      record.chunker.restart();
      record.unitsAtRestart = units;
    }
    if (pass.info.kind != PassInfo::Kind::Chunks && units <= kLargeCase)
      record.chunker.restart();
    entries_.push_back({std::move(pass), &record});
  }
}

std::optional<Proposal> Schedule::next() {
  const auto rank = [](const Entry& entry) {
    return std::tuple(!entry.finished, entry.pass.info.kind == PassInfo::Kind::Urgent,
                      entry.yield());
  };
  while (!exhausted()) {
    Entry& best = *std::ranges::max_element(entries_, {}, rank);
    const PassInfo& info = best.pass.info;
    if (info.kind != PassInfo::Kind::Urgent && urgentPending_)
      return std::nullopt;
    if (std::optional<Edit> edit = best.next()) {
      urgentPending_ = info.kind == PassInfo::Kind::Urgent;
      best.record->cost += kProposalCost;
      return Proposal{info.name, std::move(*edit), info.kind != PassInfo::Kind::Chunks,
                      urgentPending_};
    }
  }
  return std::nullopt;
}

bool Schedule::exhausted() const { return std::ranges::all_of(entries_, &Entry::finished); }

void Schedule::charge(std::string_view pass, uint64_t units) {
  const double share = units_ > kHugeCase ? static_cast<double>(units) / units_ : 1;
  records_[pass].cost += share * (1 - kProposalCost);
}

void Schedule::reward(std::string_view pass, double share) {
  records_[pass].gain += std::max(share, kLeastGain);
}

}  // namespace gpu_reduce
