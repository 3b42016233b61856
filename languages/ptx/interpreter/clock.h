// Vector clocks: which earlier accesses are known to happen before some point.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "languages/ptx/interpreter/value.h"

namespace gpu_reduce::ptx::interpreter {

/// Counts the releases of a run, in the order in which they were interpreted.
using Time = uint32_t;

/// An immutable set of accesses, cheap to copy. It stays small by taking old accesses for known,
/// which may hide a race but never invents one.
class Clock {
 public:
  static constexpr uint32_t kAllWarps = ~uint32_t{0};

  /// All that some threads did before `time`.
  struct Entry {
    uint64_t block = 0;
    uint32_t warp = 0;
    LaneMask lanes = 0;
    Time time = 0;
  };

  bool empty() const { return !known_; }
  /// Whether it has what the lanes did at a time. Without lanes: what any of the warp did.
  bool covers(uint64_t block, uint32_t warp, LaneMask lanes, Time time) const;

  void add(const Entry& entry);
  void add(const Clock& other);

  /// Whether two are copies of one clock.
  bool operator==(const Clock&) const = default;

 private:
  struct Known {
    Time floor = 0;  ///< Everything before it is known.
    std::vector<Entry> entries;

    bool includes(const Entry& entry) const;
    void insert(const Entry& entry);
  };

  std::shared_ptr<const Known> known_;
};

/// What performs asynchronous operations. It counts as a thread of its own: an operation comes
/// after all that its issuer did before, and only a wait makes it known to anybody.
class Agent {
 public:
  /// The first three are waited for in groups.
  enum class Kind : uint8_t {
    Copies,      ///< The `cp.async` of each lane of a warp.
    BulkCopies,  ///< Likewise, those with `.bulk_group`.
    Products,    ///< The `wgmma` of a warpgroup.
    Mbarrier,    ///< All that signals one mbarrier.
  };
  static constexpr size_t kKindsWithGroups = 3;

  /// None: the thread itself.
  Agent() = default;
  Agent(Kind kind, uint64_t block, uint32_t index)
      : id_((static_cast<uint64_t>(kind) + 1) << 60 | block << 20 | (index & lowBits(20))) {}

  explicit operator bool() const { return id_ != 0; }
  Kind kind() const { return static_cast<Kind>((id_ >> 60) - 1); }
  /// Stands in a Clock where the index of a block would.
  uint64_t id() const { return id_; }
  /// Its operations that the lanes issued before a time.
  Clock::Entry before(Time time, LaneMask lanes = kAllLanes) const { return {id_, 0, lanes, time}; }

  bool operator==(const Agent&) const = default;

 private:
  uint64_t id_ = 0;
};

/// Adds clocks to clocks and remembers its latest sums, so that lanes which knew the same and learn
/// the same go on sharing one clock.
class ClockJoiner {
 public:
  void add(Clock& clock, const Clock& other);

 private:
  struct Sum {
    Clock left, right, result;
  };

  std::array<Sum, 4> recent_;
  size_t next_ = 0;
};

}  // namespace gpu_reduce::ptx::interpreter
