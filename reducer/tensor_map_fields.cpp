#include "reducer/tensor_map_fields.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include <span>

namespace gpu_reduce {
namespace {

/// A key whose value is a number of bytes, of which the driver knows a few.
struct SizeKey {
  std::string_view name;
  uint32_t TensorMap::* field;
  std::span<const uint32_t> sizes;
};

constexpr SizeKey kSizeKeys[] = {{"interleave", &TensorMap::interleave, kInterleaves},
                                 {"swizzle", &TensorMap::swizzle, kSwizzles},
                                 {"l2_promotion", &TensorMap::promotion, kPromotions}};

Field requiredKey(const Field& table, std::string_view key) {
  const std::optional<Field> field = table.find(key);
  if (!field)
    table.fail(
        fmt::format("a tensor map needs '{}', as in {{ to = \"arg1\", type = \"f16\", dims = [64, "
                    "8], strides = [128], box = [64, 8] }}",
                    key));
  return *field;
}

template <typename T>
void readCounts(const Field& field, std::span<T> values, uint64_t least, uint64_t most) {
  const std::vector<Field> parts = field.list();
  if (parts.size() != values.size())
    field.fail(fmt::format("'{}' must list {} for a tensor with these 'dims'", field.name(),
                           values.size()));
  for (const auto& [part, value] : llvm::zip(parts, values))
    value = part.count(least, most);
}

void readShape(const Field& table, TensorMap& map) {
  const Field dimensions = requiredKey(table, "dims");
  map.rank = dimensions.list().size();
  if (map.rank == 0 || map.rank > TensorMap::kMostDimensions)
    dimensions.fail("'dims' must list from 1 to 5 extents, the innermost first");
  readCounts(dimensions, std::span(map.dimensions).first(map.rank), 1, uint64_t{1} << 32);
  readCounts(requiredKey(table, "box"), std::span(map.box).first(map.rank), 1, 256);
  if (map.rank > 1 || table.find("strides"))
    readCounts(requiredKey(table, "strides"), std::span(map.strides).first(map.rank - 1), 0,
               (uint64_t{1} << 40) - 1);
  if (const auto steps = table.find("element_strides"))
    readCounts(*steps, std::span(map.elementStrides).first(map.rank), 1, 8);

  if (llvm::any_of(map.strides, [](uint64_t stride) { return stride % 16 != 0; }))
    table.find("strides")->fail("'strides' are in bytes, and must be multiples of 16");
  const uint32_t row = map.box[0] * kTensorElements[map.type].bytes;
  if (map.interleave == 0 && (row % 16 != 0 || (map.swizzle != 0 && row > kSwizzles[map.swizzle])))
    table.find("box")->fail(
        fmt::format("a row of the box has {} bytes, but must have a multiple of 16, and no more "
                    "than a 'swizzle'",
                    row));
}

}  // namespace

TensorMap readTensorMap(const Field& table) {
  table.allowOnly({"at", "to", "plus", "type", "dims", "strides", "box", "element_strides",
                   "interleave", "swizzle", "l2_promotion", "fill"});
  TensorMap map;
  if (const auto offset = table.find("at"))
    map.offset = offset->count(0, uint64_t{1} << 40);

  const Field type = requiredKey(table, "type");
  map.type =
      std::ranges::find(kTensorElements, type.string(), &TensorElement::name) - kTensorElements;
  if (map.type == std::size(kTensorElements))
    type.fail(fmt::format(
        "'type' must be one of {}",
        fmt::join(
            llvm::map_range(kTensorElements, [](const TensorElement& any) { return any.name; }),
            ", ")));
  for (const auto& [name, field, sizes] : kSizeKeys) {
    if (const auto size = table.find(name)) {
      map.*field = std::ranges::find(sizes, size->count(0, UINT32_MAX)) - sizes.begin();
      if (map.*field == sizes.size())
        size->fail(fmt::format("'{}' must be one of {}", name, fmt::join(sizes, ", ")));
    }
  }
  if (const auto fill = table.find("fill")) {
    if (fill->string() != "zero" && fill->string() != "nan")
      fill->fail(R"('fill' must be "zero" or "nan")");
    map.fillsWithNan = fill->string() == "nan";
  }
  readShape(table, map);
  return map;
}

std::string describeTensorMap(const TensorMap& map) {
  std::string text = fmt::format(", type = \"{}\"", kTensorElements[map.type].name);
  const auto add = [&](std::string_view key, const auto& values, size_t count) {
    if (count != 0)
      text += fmt::format(", {} = [{}]", key, fmt::join(std::span(values).first(count), ", "));
  };
  add("dims", map.dimensions, map.rank);
  add("strides", map.strides, map.rank - 1);
  add("box", map.box, map.rank);
  add("element_strides", map.elementStrides,
      map.elementStrides != TensorMap().elementStrides ? map.rank : 0);
  for (const auto& [name, field, sizes] : kSizeKeys)
    if (map.*field != 0)
      text += fmt::format(", {} = {}", name, sizes[map.*field]);
  return map.fillsWithNan != 0 ? text + ", fill = \"nan\"" : text;
}

}  // namespace gpu_reduce
