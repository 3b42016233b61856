// A launch of a kernel with its data, as a case states it and as the interpreter and the GPU run
// it.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "support/blob.h"
#include "support/dim3.h"
#include "support/element.h"
#include "support/overlay.h"
#include "support/tensor_map.h"

namespace gpu_reduce {

constexpr uint64_t kPointerSize = 8;
/// In blocks. Only half as many are portable.
constexpr uint64_t kLargestCluster = 16;

/// Eight bytes of an argument that hold an address, which is known only once the buffers are
/// placed.
struct Relocation {
  uint64_t offset = 0;
  uint64_t target = 0;  ///< The position of a buffer among the arguments.
  int64_t addend = 0;

  bool operator==(const Relocation&) const = default;
};

struct Argument {
  enum class Role : uint8_t {
    Parameter,
    Memory,    ///< A buffer that only pointers lead to.
    Variable,  ///< A buffer that is the content of a `__device__` or `__constant__` variable.
  };

  bool isBuffer = false;  ///< The kernel receives the address of the bytes, not the bytes.
  Element type = Element::U32;
  /// A buffer's content or a scalar's value. A struct passed by value is a scalar of several U8.
  Blob bytes;
  Role role = Role::Parameter;
  std::string variable;
  /// Where a buffer must lie, since bytes elsewhere hold its address as a number. 0 for anywhere.
  uint64_t address = 0;
  std::vector<Relocation> pointers;
  std::vector<TensorMap> tensorMaps;

  static Argument buffer(Blob bytes, Element type = Element::U32) {
    return {true, type, std::move(bytes)};
  }
  static Argument scalar(uint64_t bits, Element type) {
    return {false, type, Blob(toBytes(bits, bytesOf(type)))};
  }
  static Argument pointer(uint64_t target, int64_t addend) {
    return {.type = Element::U64,
            .bytes = Blob::zeros(kPointerSize),
            .pointers = {{0, target, addend}}};
  }

  /// Whether it is a scalar that is one pointer and no more.
  bool isPointer() const { return !isBuffer && !pointers.empty() && bytes.size() == kPointerSize; }

  /// The pointer that goes with one of its tensor maps. Null if an edit has broken that up.
  const Relocation* tensorOf(const TensorMap& map) const;

  /// The `size` bytes from `offset` on, with the pointers among them.
  Argument part(uint64_t offset, uint64_t size) const;

  /// The bytes with the pointers filled in. There is an address for each argument.
  std::string relocated(std::span<const uint64_t> addresses) const;

  /// Undoes that in what a run has left, for the pointers that it has not changed. Tensor maps,
  /// which are opaque, are always restored.
  void restorePointers(std::span<const uint64_t> addresses, Overlay& result) const;

  bool operator==(const Argument&) const = default;
};

/// What an application has asked of its context, in bytes. 0 leaves the driver's default.
struct ContextLimits {
  uint64_t stack = 0, prints = 0, heap = 0;

  bool operator==(const ContextLimits&) const = default;
};

struct Launch {
  std::string kernel;  ///< May be empty if there is only one.
  Dim3 grid, block;
  uint32_t sharedBytes = 0;
  /// One for each parameter, and of its size. Memory follows, and then variables.
  std::vector<Argument> arguments;
  bool isCooperative = false;
  ContextLimits limits;
  Dim3 cluster;  ///< In blocks. A kernel that states its own needs none.
  /// For a report: what generated the kernel, such as Triton's version and configuration.
  std::string producer;

  uint64_t threads() const { return grid.volume() * block.volume(); }
  size_t parameterCount() const;
  /// Whether `<<<>>>` and buffers that may lie anywhere are all that it takes.
  bool isPlain() const;
  Hash hash() const;

  /// Removes arguments, and the pointers to them. A parameter's buffer that anything else points to
  /// stays, as memory.
  void remove(const std::set<size_t>& positions);

  /// Takes each word that points into one of these buffers, or just past it, for a pointer. They
  /// are given by the addresses that they had.
  void findPointers(const std::map<uint64_t, size_t>& buffers);

  /// Puts the roles in order, and passes memory in place of a pointer to its start.
  void normalise();
};

}  // namespace gpu_reduce
