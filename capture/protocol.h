// The messages between the injected library and gpu-reduce, framed as a Channel frames them.
//
// Before each launch the library connects, sends an Announcement, and answers questions until
// gpu-reduce hangs up. Then the launch goes ahead.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "support/dim3.h"
#include "support/tensor_map.h"
#include "support/unpack.h"

namespace gpu_reduce::capture {

/// The variables that name the socket, and a libcupti to try if the loader finds none.
constexpr const char* kSocketVariable = "GPU_REDUCE_CAPTURE_SOCKET";
constexpr const char* kCuptiVariable = "GPU_REDUCE_CUPTI";
/// Names a folder, in which the auditor makes one for each cubin. That also holds 0.ptx and so on.
constexpr const char* kJitVariable = "GPU_REDUCE_CAPTURE_JIT";
constexpr const char* kJitCubin = "code.cubin";
constexpr const char* kJitProgram = "program";  ///< The path of ptxas; empty for a library.

/// The addresses [begin, end).
struct Range {
  uint64_t begin = 0, end = 0;

  uint64_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool contains(uint64_t address) const { return begin <= address && address < end; }
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  auto operator<=>(const Range&) const = default;
};

/// Followed by the kernel's name, or by the text of a Remark or a Failure.
struct Announcement {
  enum class Kind : uint32_t { Plain, Cooperative, Remark, Failure };

  Kind kind = Kind::Plain;
  Dim3 grid, block;
  uint32_t sharedBytes = 0;
  uint32_t architecture = 0;  ///< Of the device: 90 for an H100.
  uint32_t process = 0;
  std::array<uint64_t, 3> limits{};  ///< Those that it has set: of the stack, printf and the heap.
  uint64_t image = 0;                ///< Tells the images of one process apart.
  Dim3 cluster;
};

/// A result of cuTensorMapEncodeTiled, and its arguments.
struct EncodedTensorMap {
  using Shape = std::array<uint64_t, TensorMap::kSize / sizeof(uint64_t)>;

  /// Without the address, and without a bit that CUTLASS and Triton clear for small tensors.
  static Shape shapeOf(const void* bytes) {
    Shape shape;
    std::memcpy(shape.data(), bytes, sizeof shape);
    shape[0] = 0;
    shape[1] &= ~(uint64_t{1} << 21);
    return shape;
  }

  Shape shape{};
  TensorMap map;
};

/// An empty answer says that there is no such thing.
struct Question {
  enum class Kind : uint32_t {
    /// What the kernel was loaded from: a fatbin, a cubin or PTX. From `index` 1 on, the fatbins of
    /// the units that it was linked from.
    Image,
    /// The bytes of parameter `index`, which takes `range` of all parameters. If that is empty, the
    /// driver says what it is.
    Parameter,
    Variable,     ///< The Range of the module's variable whose name follows.
    Allocation,   ///< The Range of the allocation that holds `range.begin`.
    Memory,       ///< The bytes in `range`, once earlier work in the stream is done.
    TensorMaps,   ///< An EncodedTensorMap for each shape that the process has made.
    Environment,  ///< The value of the process's variable whose name follows.
  };

  Kind kind = Kind::Image;
  uint32_t index = 0;
  Range range;
};

template <typename Plain>
std::string pack(const Plain& value, std::string_view rest = {}) {
  return std::string(reinterpret_cast<const char*>(&value), sizeof value).append(rest);
}

}  // namespace gpu_reduce::capture
