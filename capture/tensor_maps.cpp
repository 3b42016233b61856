#include "capture/tensor_maps.h"

#include <llvm/ADT/STLExtras.h>

namespace gpu_reduce::capture {

void describeTensorMaps(Launch& launch, const std::vector<EncodedTensorMap>& known) {
  std::map<Range, size_t> memory;
  for (const auto& [position, argument] : llvm::enumerate(launch.arguments))
    if (argument.address != 0)
      memory[{argument.address, argument.address + argument.bytes.size()}] = position;

  for (Argument& holder : known.empty() ? std::span<Argument>() : launch.arguments) {
    for (uint64_t offset = 0; offset + TensorMap::kSize <= holder.bytes.size();
         offset += TensorMap::kAlignment) {
      const auto address = unpack<uint64_t>(holder.bytes.view(), offset);
      const auto above = memory.upper_bound({address, ~uint64_t{0}});
      if (above == memory.begin() || !std::prev(above)->first.contains(address))
        continue;
      const auto [tensor, position] = *std::prev(above);
      const auto found = std::ranges::find(
          known, EncodedTensorMap::shapeOf(holder.bytes.data() + offset), &EncodedTensorMap::shape);
      if (found == known.end())
        continue;
      holder.tensorMaps.emplace_back(found->map).offset = offset;
      holder.pointers.push_back({offset, position, static_cast<int64_t>(address - tensor.begin)});
    }
  }
}

}  // namespace gpu_reduce::capture
