#include "languages/ptx/interpreter/clusters.h"

#include "languages/ptx/interpreter/stop.h"

namespace gpu_reduce::ptx::interpreter {

ClusterGrid::ClusterGrid(const Launch& launch, const Function& kernel)
    : grid_(launch.grid), shape_(kernel.requiredCluster.value_or(launch.cluster)) {
  if (shape_.volume() > kLargestCluster || !shape_.divides(grid_))
    cannotRun("launch", fmt::format("a cluster must divide the grid, and have at most {} blocks",
                                    kLargestCluster));
  if (std::ranges::count(kernel.tuning, ".blocksareclusters") != 0)
    cannotRun("launch", "the interpreter does not know .blocksareclusters");
}

uint64_t ClusterGrid::clusterOf(uint64_t block) const {
  const Dim3 at = grid_.point(block);
  return extent().indexOf({at.x / shape_.x, at.y / shape_.y, at.z / shape_.z});
}

uint64_t ClusterGrid::blockAt(uint64_t cluster, uint32_t rank) const {
  const Dim3 outer = extent().point(cluster), inner = shape_.point(rank);
  return grid_.indexOf(
      {outer.x * shape_.x + inner.x, outer.y * shape_.y + inner.y, outer.z * shape_.z + inner.z});
}

}  // namespace gpu_reduce::ptx::interpreter
