// Tensor maps as they lie in memory, and the boxes that they describe. The hardware's encoding is
// secret, so this is one of our own, and its bytes count as unspecified.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "support/tensor_map.h"

namespace gpu_reduce::ptx::interpreter {

/// Bulk copies and wgmma move memory in units of so many bytes.
constexpr uint32_t kChunkSize = 16;

/// Exchanges the chunks within each `span` bytes of shared memory, by the 128 that they lie in.
constexpr uint64_t swizzled(uint64_t address, uint32_t span) {
  return span == 0 ? address : address ^ (address >> 3 & (span - kChunkSize));
}

/// The fields have the values that `tensormap.replace` gives them.
struct TensorMapObject {
  /// Tells it from the bytes of one that a driver has made.
  static constexpr uint64_t kSignature = 0x7061'6d72'6f73'6e74;

  uint64_t address = 0, signature = 0;
  std::array<uint64_t, TensorMap::kMostDimensions - 1> strides{};
  std::array<uint32_t, TensorMap::kMostDimensions> dimensions{}, box{}, elementStrides{};
  uint32_t lastDimension = 0, type = 0, interleave = 0, swizzle = 0, fillsWithNan = 0;
};

using TensorMapWords = std::array<uint64_t, TensorMap::kSize / sizeof(uint64_t)>;

TensorMapObject objectOf(const TensorMap& map, uint64_t address);

/// One chunk of a bulk copy.
struct Chunk {
  uint64_t shared = 0, other = 0;  ///< The addresses at its two ends.
  uint32_t inBounds = kChunkSize;  ///< How many of its first bytes exist at the other end.
};

/// The PTX type of its elements. Empty for those that a copy converts, or that are packed.
std::string_view elementTypeOf(const TensorMapObject& map);

/// The chunks of the box at some coordinates, for a tile at a shared address. Nothing if the map is
/// invalid, or has a layout that the interpreter does not know.
std::optional<std::vector<Chunk>> chunksOfBox(const TensorMapObject& map,
                                              std::span<const int32_t> corner, uint64_t tile);

}  // namespace gpu_reduce::ptx::interpreter
