// Finds the iterations of an independent loop that share memory. They run in order, and each read
// and write is stamped with the time of its iteration.
#pragma once

#include <optional>
#include <vector>

#include "oracles/validity/offload/device/log.h"
#include "oracles/validity/offload/device/shadow.h"

namespace gpu_reduce::offload {

class Loops {
 public:
  explicit Loops(Log& log) : log_(log) {}

  /// `frame` is that of the function with the loop. It also holds the compiler's temporaries and
  /// the private variables, so there only what is watched counts.
  void beginIteration(int loop, Bytes frame);
  /// Names a variable that the iterations of the current loop share.
  void watch(int variable, Bytes bytes);
  void leave(int loop);
  void beginRegion(Address stackTop) { regionStack_ = stackTop; }
  /// Says that several gangs run the region, and the routine with this frame. They do not wait for
  /// each other between loops.
  void beginGangs(Bytes frame);
  /// Of a routine, which takes over the stack of those that have returned.
  void enterFunction(Bytes frame);
  void leaveRegion();

  /// Between these, a team of threads runs. What each allocates before a loop is its own.
  void fork() { ofThread_.emplace(); }
  void join() { ofThread_.reset(); }
  void allocate(Bytes block);

  void observe(const Access& access);
  void forget(Bytes bytes);

 private:
  using Time = uint32_t;
  static constexpr int kGangs = -1;

  struct Stamp {
    Time time = 0;
    Site site = 0;
  };
  struct Cell {
    Stamp write, read, atomicWrite;
  };
  struct Watched {
    int variable;
    Bytes bytes;
  };
  struct Loop {
    int number;
    Time start, iterationStart;
    Bytes frame;
    std::vector<Watched> watched;
    std::vector<Bytes> ofThread;

    int variableAt(Address address) const;
    bool shares(Address address) const;
  };
  /// A second write, whose value is not known until it is done.
  struct Rewrite {
    Event event;
    Bytes bytes;
    uint32_t before = 0;
  };

  /// The loop in an earlier iteration of which the access was made, if any.
  const Loop* carrier(Stamp stamp, Address address) const;
  /// Whether each gang has its own copy.
  bool isLocalToGangs(Address address) const;
  Event conflict(const Loop& loop, const Access& access, Stamp earlier) const;
  void read(const Access& access, Cell& cell);
  void write(const Access& access, Cell& cell, Bytes bytes);
  void writeAtomically(const Access& access, Cell& cell);
  /// Of the two accesses, one is atomic and the other is not.
  void checkMixture(const Access& access, Stamp earlier);
  /// Leaves all but the outermost `count` loops.
  void keep(size_t count);
  void settleRewrites();
  void nextPhase();

  Log& log_;
  std::optional<Address> regionStack_;  ///< Its top. Empty on the host.
  std::optional<std::vector<Bytes>> ofThread_;
  Time now_ = 0;
  std::vector<Loop> active_;  ///< The outermost first.
  std::vector<Rewrite> rewrites_;
  Shadow<Cell> shadow_;
};

}  // namespace gpu_reduce::offload
