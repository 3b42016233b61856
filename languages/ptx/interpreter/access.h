// The one way from an instruction to memory, which checks bounds, alignment and races.
#pragma once

#include "languages/ptx/interpreter/context.h"

namespace gpu_reduce::ptx::interpreter {

struct AccessMode {
  Space space = Space::Generic;
  uint32_t size = 0;  ///< Of all that one thread accesses, which is also its alignment.
  bool writes = false;
  Scope scope = Scope::Weak;
  bool atomic = false;
  bool acquires = false, releases = false;
  bool wholeWarp = false;  ///< As in Event.
  bool compares = false;
  bool isVolatile = false;
  bool isInvariant = false;    ///< A load of what no thread of the launch may write.
  Agent agent;                 ///< If it is asynchronous.
  std::optional<Proxy> proxy;  ///< Of a load that sees a thread's store only after a proxy fence.
};

/// Where an address of one thread leads.
struct Place {
  unsigned lane = 0;
  Space space = Space::Global;
  uint64_t address = 0;
  const Allocation* allocation = nullptr;
  Storage* storage = nullptr;
  uint64_t offset = 0;     ///< In the storage.
  Block* owner = nullptr;  ///< Of shared memory.

  /// Whether other threads can see it change.
  bool isCommon() const { return space == Space::Global || space == Space::Shared; }

  Place operator+(uint64_t bytes) const {
    return {lane, space, address + bytes, allocation, storage, offset + bytes, owner};
  }
  Channel channel() const { return {windowOf(space) + address, owner}; }
};

/// The accesses of one warp instruction.
class Access {
 public:
  Access(const Context& context, const AccessMode& mode);

  Place locate(unsigned lane, uint64_t address) { return locate(lane, address, mode_.size); }
  /// For a thread that accesses fewer bytes than the mode says.
  Place locate(unsigned lane, uint64_t address, uint32_t size);

  /// Each of these moves one element, of 1, 2, 4 or 8 bytes.
  Datum load(const Place& place, unsigned size);
  /// Reads only the first `present` bytes, if those are fewer, and gives zeros for the rest.
  Datum loadPadded(const Place& place, unsigned size, uint64_t present);
  void store(const Place& place, unsigned size, const Datum& datum);
  /// The halves of an atomic operation. The second returns the instruction of another thread's
  /// write that could have come after it, if there is one.
  Datum peek(const Place& place, unsigned size);
  const Instruction* update(const Place& place, unsigned size, const Datum& datum);

 private:
  bool findOnStack(Place& place, uint32_t size) const;
  void findOwner(Place& place) const;
  void checkProxy(const Place& place) const;
  [[noreturn]] void refuse(const Place& place, uint32_t size, std::string_view rule) const;
  [[noreturn]] void reportRace(const Place& place, const Conflicts& conflicts) const;
  AccessId idOf(unsigned lane) { return (first_ != 0 ? first_ : begin()) + lane; }
  AccessId begin();
  void settle(const Place& place, const Conflicts& conflicts);
  void markRivals(const Place& place, Conflicts conflicts);
  bool needsLockstep(const Place& place, AccessId rival);
  /// "reads tile+4 (of 64 bytes), which thread (1,0,0) of block (0,0,0) writes at k.ptx:9"
  std::string describe(const Place& place, AccessId other) const;
  void noteStore();

  const Context& context_;
  AccessMode mode_;
  AccessId first_ = 0;
  const Allocation* recent_ = nullptr;
  Space recentSpace_ = Space::Generic;
};

/// The instruction of the kernel within which a path is, however deep in calls.
uint32_t kernelPosition(const Path& path);

}  // namespace gpu_reduce::ptx::interpreter
