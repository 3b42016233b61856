// With scale.cu, for -rdc. The program prints a sum of the kernel's results.
#include <cstdio>
#include <numeric>

__device__ unsigned scaled(unsigned value);

__global__ void spread(unsigned* out) { out[threadIdx.x] = scaled(threadIdx.x); }

int main() {
  unsigned *out = nullptr, values[64];
  cudaMalloc(&out, sizeof values);
  spread<<<1, 64>>>(out);
  cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost);
  std::printf("spread %u\n", std::accumulate(values, values + 64, 0U));
}
