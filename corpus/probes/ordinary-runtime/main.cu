// Uses much of the runtime, and traps if any of it goes wrong.
#include <assert.h>

struct View {
  int* data;
  size_t pitch;
};

__constant__ int scale;
__device__ int total = 5;

namespace {
__global__ void fill(View view) {
  ((int*)((char*)view.data + blockIdx.x * view.pitch))[threadIdx.x] = scale * threadIdx.x;
  atomicAdd(&total, 1);
}

__global__ void add(int** rows, const int* more) { rows[0][threadIdx.x] += *more; }
}  // namespace

int main(int count, char**) {
  if (count > 5)
    cudaIpcCloseMemHandle(nullptr);
  int threads = 0, blocks = 0, three = 3, *pinned, **rows, *sum;
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, fill);
  cudaDeviceGetAttribute(&threads, cudaDevAttrWarpSize, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, fill, threads, 0);
  assert(threads == 32 && blocks > 0 && attributes.maxThreadsPerBlock >= threads);

  View view;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocPitch(&view.data, &view.pitch, 4 * threads, 2);
  cudaMallocHost(&pinned, 8 * threads);
  cudaMallocAsync(&rows, sizeof *rows, stream);
  cudaMemcpyToSymbol(scale, &three, sizeof three);
  cudaGetSymbolAddress((void**)&sum, total);

  int* second = (int*)((char*)view.data + view.pitch);
  fill<<<2, threads, 0, stream>>>(view);
  cudaMemcpyAsync(rows, &second, sizeof second, cudaMemcpyHostToDevice, stream);
  add<<<1, threads, 0, stream>>>(rows, sum);
  cudaMemcpy2DAsync(pinned, 4 * threads, view.data, view.pitch, 4 * threads, 2, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  assert(pinned[2] == 6 && pinned[threads + 2] == 6 + 69);
}
