// Kernels that are launched in every way but the plain one. The program prints a sum of the results
// of each.
#include <cooperative_groups.h>

#include <cstdio>
#include <numeric>

constexpr int kCount = 64;

__global__ void count(unsigned* out) { out[threadIdx.x] = threadIdx.x; }
__global__ void triple(unsigned* out) { out[threadIdx.x] *= 3; }

__global__ void mirror(unsigned* out) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const unsigned value = out[kCount - 1 - grid.thread_rank()];
  grid.sync();
  out[grid.thread_rank()] = value + 1;
}

__global__ void hoard(unsigned* out) {
  void* large = malloc(20 << 20);
  out[0] += large ? 1000 : 0;
  free(large);
}

void printSum(const char* kernel, const unsigned* results) {
  unsigned values[kCount];
  cudaMemcpy(values, results, sizeof values, cudaMemcpyDeviceToHost);
  std::printf("%s %u\n", kernel, std::accumulate(values, values + kCount, 0U));
}

int main() {
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20);
  unsigned* out = nullptr;
  cudaMalloc(&out, kCount * sizeof *out);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  count<<<1, kCount, 0, stream>>>(out);
  triple<<<1, kCount, 0, stream>>>(out);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(instance, stream);
  printSum("triple", out);

  void* arguments[] = {&out};
  cudaLaunchCooperativeKernel(mirror, 2, kCount / 2, arguments);
  printSum("mirror", out);

  hoard<<<1, 1>>>(out);
  printSum("hoard", out);
}
