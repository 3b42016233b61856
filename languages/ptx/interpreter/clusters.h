// How the blocks of a grid make up clusters.
#pragma once

#include "languages/ptx/syntax.h"
#include "support/launch.h"

namespace gpu_reduce::ptx::interpreter {

/// Blocks, clusters and ranks go by their linear indices.
class ClusterGrid {
 public:
  /// Stops the run if no GPU would take the launch.
  ClusterGrid(const Launch& launch, const Function& kernel);

  /// Of one cluster, in blocks.
  Dim3 shape() const { return shape_; }
  /// Of the grid, in clusters.
  Dim3 extent() const { return {grid_.x / shape_.x, grid_.y / shape_.y, grid_.z / shape_.z}; }

  uint64_t clusterOf(uint64_t block) const;
  uint64_t blockAt(uint64_t cluster, uint32_t rank) const;

 private:
  Dim3 grid_, shape_;
};

}  // namespace gpu_reduce::ptx::interpreter
