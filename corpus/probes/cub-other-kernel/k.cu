#include <cub/block/block_reduce.cuh>
namespace {
__global__ void fill(int* p) { p[threadIdx.x] = 1; }
__global__ void sum(int* p) {
  using Reduce = cub::BlockReduce<int, 32>;
  __shared__ Reduce::TempStorage storage;
  int total = Reduce(storage).Sum(p[threadIdx.x]);
  if (threadIdx.x == 0) p[63] = total;
}
}
void run(int* p) { fill<<<1, 64>>>(p), sum<<<1, 32>>>(p); }
