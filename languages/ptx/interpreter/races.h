// PTX's memory model: the causality order that synchronisation builds, and the conflicting
// accesses that it leaves unordered.
#pragma once

#include <unordered_map>
#include <vector>

#include "languages/ptx/interpreter/clusters.h"
#include "languages/ptx/interpreter/threads.h"

namespace gpu_reduce::ptx::interpreter {

/// What the accesses of one warp instruction have in common.
struct Event {
  const Instruction* instruction = nullptr;
  uint64_t block = 0;
  Agent agent;  ///< If the accesses are asynchronous.
  Time time = 0;
  AccessId alsoBy = 0;  ///< An earlier, unordered write of the same value.
  uint8_t warp = 0;
  Scope scope = Scope::Weak;
  bool writes = false, atomic = false;
  bool compares = false;                         ///< It is `atom.cas`.
  bool wholeWarp = false;                        ///< It cannot be put down to one lane.
  bool isVolatile = false, isInvariant = false;  ///< As in AccessMode.

  bool operator==(const Event&) const = default;
};

/// What checking one access against the history of its bytes found.
struct Conflicts {
  AccessId race = 0;
  /// Strong accesses that could as well have come after this one.
  AccessId rivalWrite = 0, rivalRead = 0;
  std::optional<Idiom> idiom;
};

/// An address through which threads synchronise.
struct Channel {
  uint64_t address = 0;    ///< Generic.
  Block* owner = nullptr;  ///< If it is in shared memory.
};

class Races {
 public:
  explicit Races(const ClusterGrid& clusters) : clusters_(clusters) {}

  /// Numbers an instruction's accesses: that of a lane is the result plus the lane.
  AccessId begin(const Warp& warp, Step& step, Event event);

  const Event& eventOf(AccessId access) const { return events_[access / kWarpSize]; }
  uint32_t threadOf(AccessId access) const {
    return eventOf(access).warp * kWarpSize + access % kWarpSize;
  }

  Conflicts read(const Warp& warp, AccessId access, Page& page, size_t at, unsigned size) const;
  /// A write is `silent` if the bytes have its value already.
  Conflicts write(const Warp& warp, AccessId access, Page& page, size_t at, unsigned size,
                  bool silent);
  /// Whether it is asynchronous, and no thread has waited for it.
  bool isInFlight(const Event& event) const;

  /// Ends an epoch: a release from here on covers the accesses so far, and no later ones.
  Time tick() { return ++now_; }

  /// All that happens before this point for any of the lanes, as of the last tick.
  Clock release(const Warp& warp, LaneMask lanes) const;
  void acquire(Warp& warp, LaneMask lanes, const Clock& clock);
  /// Each lane learns what any other has acquired.
  void pool(Warp& warp);
  /// The lanes have waited for the operations that they gave an agent before a time.
  void await(Warp& warp, LaneMask lanes, Agent agent, Time time);
  /// Only notes that somebody has, for isInFlight.
  void noteAwaited(Agent agent, Time time);
  static bool hasAwaited(const Warp& warp, unsigned lane, Agent agent, Time time);
  /// A barrier of all threads of the block.
  void meet(Block& block);
  void fence(Warp& warp, LaneMask lanes, Scope scope);

  /// The synchronising effects of a strong access.
  void observe(Warp& warp, unsigned lane, Channel channel, Scope scope, bool acquires);
  void publish(Warp& warp, unsigned lane, Channel channel, Scope scope, bool releases);

 private:
  AccessId add(const Event& event);
  bool precedes(AccessId earlier, const Warp& warp, AccessId access) const;
  bool morallyStrong(const Event& a, const Event& b) const;
  Releases& releasesAt(Scope scope, Block& block);
  bool anyWriterPrecedes(AccessId write, const Warp& warp, AccessId access) const;
  void check(AccessId earlier, bool wrote, const Warp& warp, AccessId access,
             Conflicts& found) const;
  void recordRead(History& history, const Warp& warp, AccessId access) const;
  bool joinEqualWrite(History& history, const Warp& warp, AccessId access);

  const ClusterGrid& clusters_;
  std::vector<Event> events_{1};
  Time now_ = 0;
  ClockJoiner joiner_;
  Releases released_;                           ///< To the whole device.
  std::unordered_map<uint64_t, Time> awaited_;  ///< By agent: up to when anybody has waited.
};

}  // namespace gpu_reduce::ptx::interpreter
