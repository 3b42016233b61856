// A tensor map, by the arguments that cuTensorMapEncodeTiled makes it from.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace gpu_reduce {

struct TensorElement {
  std::string_view name;
  uint32_t bytes = 0;
};

/// In the order of CUtensorMapDataType.
constexpr TensorElement kTensorElements[] = {
    {"u8", 1},  {"u16", 2}, {"u32", 4},  {"i32", 4},     {"u64", 8},  {"i64", 8},     {"f16", 2},
    {"f32", 4}, {"f64", 8}, {"bf16", 2}, {"f32-ftz", 4}, {"tf32", 4}, {"tf32-ftz", 4}};

/// The bytes that the values of CUtensorMapInterleave, CUtensorMapSwizzle and
/// CUtensorMapL2promotion stand for.
constexpr uint32_t kInterleaves[] = {0, 16, 32};
constexpr uint32_t kSwizzles[] = {0, 32, 64, 128};
constexpr uint32_t kPromotions[] = {0, 64, 128, 256};

/// Some bytes of an argument. A Relocation at the same offset gives the address of the tensor.
struct TensorMap {
  static constexpr uint64_t kSize = 128, kAlignment = 64;
  static constexpr uint32_t kMostDimensions = 5;

  uint64_t offset = 0;
  uint32_t type = 0, rank = 0;
  /// The innermost first. In elements, but for the strides, which are in bytes and start with that
  /// of the second dimension.
  std::array<uint64_t, kMostDimensions> dimensions{}, strides{};
  std::array<uint32_t, kMostDimensions> box{}, elementStrides{1, 1, 1, 1, 1};
  uint32_t interleave = 0, swizzle = 0, promotion = 0, fillsWithNan = 0;

  bool operator==(const TensorMap&) const = default;
};

static_assert(std::has_unique_object_representations_v<TensorMap>, "its bytes are hashed");

}  // namespace gpu_reduce
