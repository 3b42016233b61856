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
  enum class Kind : uint8_t { Buffer, Variable, DynamicShared, Heap, Freed, Alloca };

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

/// The shared memory that the driver reserves, whose content the interpreter does not know.
constexpr uint64_t kReservedShared = 0x0080'0000;

/// What is added to an address in a state space to make it generic. No allocator of a real process
/// hands out these addresses, so a recorded one never falls among them.
constexpr uint64_t windowOf(Space space) {
  const bool small = space != Space::Global && space != Space::Generic;
  return small ? (uint64_t{0x4ff0} + static_cast<unsigned>(space)) << 32 : 0;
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
  void placeShared(const Module& module, uint32_t dynamicBytes);
  void placeStatics(const Module& module);
  void initialise(const Module& module, const Allocation& allocation) const;

  Area global_, shared_, constant_, parameters_;
  std::deque<Storage> storages_;
  std::vector<uint64_t> addresses_;  ///< By variable; 0 for none.
  std::vector<uint64_t> buffers_;
  uint64_t sharedBytes_ = 0, heapSize_;
};

}  // namespace gpu_reduce::ptx::interpreter
