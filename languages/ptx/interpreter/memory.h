// Where things lie in each state space. Addresses are arbitrary, so allocations are set far apart
// and moved from run to run: a stray or stale pointer then hits nothing.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "languages/ptx/interpreter/storage.h"

namespace gpu_reduce::ptx::interpreter {

/// A range of addresses within which an access must stay.
struct Allocation {
  enum class Kind : uint8_t { Buffer, Variable, DynamicShared, Heap, Freed, Alloca, Reserved };

  Kind kind = Kind::Variable;
  uint32_t index = 0;  ///< Of the argument, or into Module::variables.
  uint64_t base = 0, size = 0;
  Storage* storage = nullptr;  ///< Null if each block or each stack frame has its own.
  uint64_t offset = 0;         ///< Within the storage.

  bool holds(uint64_t address, uint64_t bytes) const {
    return address - base < size && bytes <= size - (address - base);
  }
};

/// Of some allocations in the order of their addresses, the closest; null if there are none.
const Allocation* nearest(std::span<const Allocation> allocations, uint64_t address);

/// Local memory has these addresses. Those of the other small spaces lie below.
constexpr uint64_t kStackStart = 0x4000'0000, kStackEnd = 0x7fff'0000;

/// The shared memory that the driver reserves. The interpreter knows only its first bytes, which
/// cooperative groups use for tiles of several warps.
constexpr uint64_t kReservedShared = 0x0080'0000, kTileScratchBytes = 288;

/// Where Hopper's instructions are about, all shared variables lie close together from here on. A
/// matrix descriptor has the low 18 bits of such an address, and `mapa` replaces its highest byte.
constexpr uint64_t kPackedShared = 0x0f00'0000, kRemoteShared = 0x1000'0000;
constexpr unsigned kDescriptorBits = 18, kRankShift = 24;

constexpr uint64_t ownAddress(uint64_t shared) {
  return kPackedShared | (shared & lowBits(kRankShift));
}
constexpr uint64_t remoteAddress(uint64_t shared, uint64_t rank) {
  return kRemoteShared | rank << kRankShift | (shared & lowBits(kRankShift));
}

/// What is added to an address in a state space to make it generic. No allocator of a real process
/// hands out these addresses, so a recorded one never falls among them.
constexpr uint64_t windowOf(Space space) {
  const bool small = space != Space::Global && space != Space::Generic;
  return small ? (uint64_t{0x4ff0} + static_cast<unsigned>(space)) << 32 : 0;
}

/// As an access does, this ignores the upper half of an address in a small space.
constexpr uint64_t genericAddress(Space space, uint64_t address) {
  return windowOf(space) == 0 ? address : windowOf(space) + (address & lowBits(32));
}

/// The state space into which a generic address points.
constexpr Space spaceOf(uint64_t generic) {
  for (const Space space : {Space::Shared, Space::Local, Space::Const, Space::Param})
    if (generic >> 32 == windowOf(space) >> 32)
      return space;
  return Space::Global;
}

/// The address of Module::functions[index].
constexpr uint64_t codeAddress(uint64_t index) { return 0x3c00'0000 + 16 * index; }

/// All memory that lasts as long as the launch, and the layout of shared memory.
class Memory {
 public:
  Memory(const Module& module, const Launch& launch, const Function& kernel, uint32_t variant);

  /// In the order of their addresses. Local memory belongs to frames, and is not here.
  std::span<const Allocation> allocations(Space space) const;

  /// In the variable's own space. Nothing if it is on the stack, or defined in another module.
  std::optional<uint64_t> addressOf(uint32_t variable) const;

  /// By position; 0 for a scalar. They are generic.
  std::span<const uint64_t> addressesOfArguments() const { return buffers_; }

  /// The size of the storage that each block needs.
  uint64_t sharedBytes() const { return sharedBytes_; }

  /// The block of the cluster that a shared address names, unless it is the user's own.
  std::optional<uint32_t> rankIn(uint64_t shared) const {
    if (packedAt_ == 0 || (shared & ~lowBits(kRankShift + 4)) != kRemoteShared)
      return std::nullopt;
    return (shared - kRemoteShared) >> kRankShift;
  }

  /// What the addresses in matrix descriptors count from. Nothing if they cannot reach everything.
  std::optional<uint64_t> descriptorBase() const;

  /// Whether variants differ in where the pattern of a swizzle starts within the variables.
  bool shiftsSwizzles() const { return shiftsSwizzles_; }

  /// Where the blocks of a cooperative launch count their arrivals; 0 in any other.
  uint64_t gridWorkspace() const { return gridWorkspace_; }

  /// Differs from text to text and from variant to variant, as addresses do.
  uint64_t salt() const { return salt_.high; }

  /// Returns 0 if the heap is exhausted.
  uint64_t allocate(uint64_t size);
  /// Returns whether `address` was the start of a live block of the heap.
  bool release(uint64_t address);

 private:
  /// The allocations of one state space.
  struct Area {
    uint64_t next = 0, gap = 0;
    std::vector<Allocation> allocations;

    uint64_t add(Allocation allocation, uint64_t alignment);
  };

  void placeBuffers(const Module& module, const Launch& launch);
  void placeParameters(const Module& module, const Launch& launch, const Function& kernel);
  void placeShared(const Module& module, const Launch& launch, const Function& kernel,
                   uint32_t variant);
  void placeReserved(const Module& module, const Launch& launch);
  void placeStatics(const Module& module);
  void initialise(const Module& module, const Allocation& allocation) const;

  Hash salt_;
  Area global_, shared_, constant_, parameters_;
  std::deque<Storage> storages_;
  std::vector<uint64_t> addresses_;  ///< By variable; 0 for none.
  std::vector<uint64_t> buffers_;
  uint64_t sharedBytes_ = 0, heapSize_;
  uint64_t packedAt_ = 0, gridWorkspace_ = 0;
  bool shiftsSwizzles_ = false;
};

}  // namespace gpu_reduce::ptx::interpreter
