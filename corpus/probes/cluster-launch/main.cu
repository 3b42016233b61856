#include <cooperative_groups.h>
#include <cstdio>
__global__ void swap(int *a) {
  __shared__ int own;
  auto cluster = cooperative_groups::this_cluster();
  own = 3 * blockIdx.x;
  cluster.sync();
  a[blockIdx.x] = *cluster.map_shared_rank(&own, cluster.block_rank() ^ 1);
  cluster.sync();
}
int main() {
  int *a;
  cudaMallocManaged(&a, 16);
  cudaLaunchAttribute pairs = {cudaLaunchAttributeClusterDimension};
  pairs.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t launch = {4, 1, 0, 0, &pairs, 1};
  cudaLaunchKernelEx(&launch, swap, a);
  cudaDeviceSynchronize();
  printf("%d %d\n", a[0], a[3]);
}
