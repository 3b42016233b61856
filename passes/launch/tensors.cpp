// Passes that simplify the tensor maps of a launch.

#include <llvm/ADT/STLExtras.h>

#include "passes/launch/passes.h"

namespace gpu_reduce::launch {
namespace {

/// The box stays, since the kernel counts its bytes.
std::vector<TensorMap> simplerMaps(const TensorMap& map) {
  std::vector<TensorMap> maps;
  for (uint32_t TensorMap::* field :
       {&TensorMap::swizzle, &TensorMap::promotion, &TensorMap::fillsWithNan})
    if (map.*field != 0)
      maps.emplace_back(map).*field = 0;
  for (uint32_t axis = 0; axis < map.rank; ++axis) {
    // A row keeps at least the 16 bytes that copies move at once.
    const uint64_t least = axis == 0 ? 16 / kTensorElements[map.type].bytes : 1;
    const uint64_t extent = map.dimensions[axis];
    for (const uint64_t smaller :
         std::set<uint64_t>{least, map.box[axis], extent / 2 / least * least})
      if (smaller != 0 && smaller < extent)
        maps.emplace_back(map).dimensions[axis] = smaller;
  }
  return maps;
}

}  // namespace

std::vector<Edit> simplifyTensorMaps(const Context& context) {
  std::vector<Edit> edits;
  for (const auto& [position, argument] : llvm::enumerate(context.launch.arguments)) {
    for (const auto& [index, map] : llvm::enumerate(argument.tensorMaps)) {
      for (const TensorMap& simpler : simplerMaps(map)) {
        Argument changed = argument;
        changed.tensorMaps[index] = simpler;
        edits.push_back({.arguments = {{position, changed}}});
      }
    }
  }
  return edits;
}

}  // namespace gpu_reduce::launch
