#include <gmock/gmock.h>

#include "passes/launch/passes.h"

namespace gpu_reduce::launch {
namespace {

TEST(TensorMaps, LoseTheirSwizzleOrPartOfADimension) {
  const TensorMap map{
      .type = 7, .rank = 2, .dimensions = {32, 2}, .strides = {128}, .box = {8, 2}, .swizzle = 1};
  const Launch launch{.arguments = {{.bytes = Blob::zeros(TensorMap::kSize), .tensorMaps = {map}}}};
  std::vector<std::array<uint64_t, 3>> candidates;
  for (const Edit& edit : simplifyTensorMaps({launch, {}})) {
    const TensorMap& simpler = edit.arguments.at(0)->tensorMaps.at(0);
    candidates.push_back({simpler.dimensions[0], simpler.dimensions[1], simpler.swizzle});
  }
  EXPECT_EQ(candidates,
            (decltype(candidates){{32, 2, 0}, {4, 2, 1}, {8, 2, 1}, {16, 2, 1}, {32, 1, 1}}));
}

}  // namespace
}  // namespace gpu_reduce::launch
