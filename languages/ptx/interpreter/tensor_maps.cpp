#include "languages/ptx/interpreter/tensor_maps.h"

#include <algorithm>

#include "languages/ptx/type.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// By the value of `.elemtype`.
constexpr std::string_view kElementTypes[] = {"u8",  "u16", "u32", "s32", "u64", "s64",
                                              "f16", "f32", "",    "f64", "bf16"};
/// That value for each CUtensorMapDataType.
constexpr uint32_t kFromDriver[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12};
static_assert(std::size(kFromDriver) == std::size(kTensorElements));

constexpr uint32_t kLongestSide = 256, kLongestStep = 8;
/// More than a block has shared memory.
constexpr uint64_t kLargestBox = 1 << 18;

/// How many rows a box has along an outer dimension.
uint32_t rowsAlong(const TensorMapObject& map, size_t axis) {
  return (map.box[axis] + map.elementStrides[axis] - 1) / map.elementStrides[axis];
}

bool isKnown(const TensorMapObject& map, size_t rank) {
  if (elementTypeOf(map).empty() || map.lastDimension + 1 != rank || map.interleave != 0 ||
      map.swizzle >= std::size(kSwizzles) || map.elementStrides[0] != 1)
    return false;
  const uint64_t row = uint64_t{map.box[0]} * typeNamed(elementTypeOf(map))->bytes();
  uint64_t bytes = row;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (map.dimensions[axis] == 0 || map.box[axis] - 1 >= kLongestSide ||
        map.elementStrides[axis] - 1 >= kLongestStep)
      return false;
    bytes *= axis == 0 ? 1 : rowsAlong(map, axis);
  }
  // The ISA does not say how far apart rows lie that are shorter than their swizzle.
  return bytes <= kLargestBox && row % kChunkSize == 0 &&
         (map.swizzle == 0 || row == kSwizzles[map.swizzle]);
}

}  // namespace

TensorMapObject objectOf(const TensorMap& map, uint64_t address) {
  TensorMapObject object{.address = address,
                         .signature = TensorMapObject::kSignature,
                         .box = map.box,
                         .elementStrides = map.elementStrides,
                         .lastDimension = map.rank - 1,
                         .type = kFromDriver[map.type],
                         .interleave = map.interleave,
                         .swizzle = map.swizzle,
                         .fillsWithNan = map.fillsWithNan};
  std::copy_n(map.strides.begin(), object.strides.size(), object.strides.begin());
  std::ranges::copy(map.dimensions, object.dimensions.begin());
  return object;
}

std::string_view elementTypeOf(const TensorMapObject& map) {
  return map.type < std::size(kElementTypes) ? kElementTypes[map.type] : "";
}

std::optional<std::vector<Chunk>> chunksOfBox(const TensorMapObject& map,
                                              std::span<const int32_t> corner, uint64_t tile) {
  if (!isKnown(map, corner.size()))
    return std::nullopt;
  const int64_t size = typeNamed(elementTypeOf(map))->bytes();
  const int64_t first = corner[0] * size, limit = map.dimensions[0] * size;
  uint32_t rows = 1;
  for (size_t axis = 1; axis < corner.size(); ++axis)
    rows *= rowsAlong(map, axis);

  std::vector<Chunk> chunks;
  for (uint32_t row = 0; row < rows; ++row) {
    uint64_t start = map.address;
    bool exists = true;
    for (uint32_t axis = 1, rest = row; axis < corner.size(); rest /= rowsAlong(map, axis++)) {
      const int64_t at =
          int64_t{corner[axis]} + rest % rowsAlong(map, axis) * map.elementStrides[axis];
      exists &= at >= 0 && at < map.dimensions[axis];
      start += at * map.strides[axis - 1];
    }
    for (int64_t at = first; at < first + map.box[0] * size; at += kChunkSize) {
      const int64_t inBounds =
          exists && at > -int64_t{kChunkSize} ? std::clamp<int64_t>(limit - at, 0, kChunkSize) : 0;
      chunks.push_back({swizzled(tile + chunks.size() * kChunkSize, kSwizzles[map.swizzle]),
                        start + at, static_cast<uint32_t>(inBounds)});
    }
  }
  return chunks;
}

}  // namespace gpu_reduce::ptx::interpreter
