// The stand-in's calls for kernels and for the device as a whole.

#include <algorithm>

#include "oracles/validity/host/runtime/device.h"

namespace gpu_reduce::runtime {
namespace {

/// Of the `<<<>>>` that this thread is in.
std::pair<Geometry, Stream>& configuration() {
  thread_local std::pair<Geometry, Stream> pushed;
  return pushed;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

/// In place of its code, a unit has its name.
const char* __cudaRegisterFatBinary(const char* const* wrapper) { return wrapper[1]; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}

void __cudaRegisterFunction(const char* unit, const void* stub, const char* name) {
  device()->kernels[stub] = {unit, name};
}

void __cudaRegisterVar(const char* unit, const void* shadow, const char* name, const char*, int,
                       size_t, int isConstant) {
  device()->variables[shadow] = {.unit = unit, .name = name, .isConstant = isConstant != 0};
}

int __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t sharedBytes, Stream stream) {
  return answer(&configuration(), {{grid, block, sharedBytes}, stream});
}

int __cudaPopCallConfiguration(Dim3* grid, Dim3* block, size_t* sharedBytes, Stream* stream) {
  const Geometry& geometry = configuration().first;
  *grid = geometry.grid;
  *block = geometry.block;
  *sharedBytes = geometry.sharedBytes;
  return answer(stream, configuration().second);
}

int cudaLaunchKernel(const void* stub, Dim3 grid, Dim3 block, void** arguments, size_t sharedBytes,
                     Stream stream) {
  device()->launch(stub, {grid, block, sharedBytes}, arguments, stream);
  return kSuccess;
}

int cudaLaunchCooperativeKernel(const void* stub, Dim3 grid, Dim3 block, void** arguments,
                                size_t sharedBytes, Stream stream) {
  device()->launch(stub, {grid, block, sharedBytes, 0, /*isCooperative=*/true}, arguments, stream);
  return kSuccess;
}

int __gpu_reduce_launch_clusters(const void* stub, Dim3 grid, Dim3 block, Dim3 cluster,
                                 bool isCooperative, void** arguments, size_t sharedBytes,
                                 Stream stream) {
  device()->launch(stub, {grid, block, sharedBytes, 0, isCooperative, cluster}, arguments, stream);
  return kSuccess;
}

int __gpu_reduce_most_threads(const void* stub) {
  const Symbol kernel = device()->kernels[stub];
  return static_cast<int>(
      device()->ask({Request::Kind::Describe, kernel.unit, kernel.name}).mostThreads);
}

int __gpu_reduce_capability() {
  return static_cast<int>(std::strtol(std::getenv(kCapability), nullptr, 10));
}

/// The program was linked with a call of this in place of each function that the stand-in lacks.
void __gpu_reduce_lacks(const char* name) {
  device()->giveUp(std::string("the stand-in for the CUDA runtime lacks ") + name);
}

int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int threads,
                                                  size_t sharedBytes) {
  constexpr size_t kThreads = 2048, kSharedBytes = 228 << 10, kMostBlocks = 32;
  return answer<int>(
      blocks, static_cast<int>(std::min({kThreads / std::max(threads, 1),
                                         kSharedBytes / (sharedBytes + 1024), kMostBlocks})));
}

int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub,
                                                           int threads, size_t sharedBytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, stub, threads, sharedBytes);
}

int cudaDeviceSetLimit(int limit, size_t bytes) {
  constexpr int kHeap = 2;
  if (limit == kHeap)
    device()->heapBytes = bytes;
  return kSuccess;
}

int cudaGetDeviceCount(int* count) { return answer(count, 1); }
int cudaGetDevice(int* number) { return answer(number, 0); }
int cudaDeviceCanAccessPeer(int* can) { return answer(can, 0); }
int cudaSetDevice() { return kSuccess; }
int cudaSetDeviceFlags() { return kSuccess; }
int cudaDeviceSetCacheConfig() { return kSuccess; }
int cudaFuncSetCacheConfig() { return kSuccess; }
int cudaFuncSetAttribute() { return kSuccess; }
int cudaProfilerStart() { return kSuccess; }
int cudaProfilerStop() { return kSuccess; }
int cudaGetLastError() { return kSuccess; }
int cudaPeekAtLastError() { return kSuccess; }
const char* cudaGetErrorName() { return "cudaSuccess"; }
const char* cudaGetErrorString() { return "no error"; }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace gpu_reduce::runtime
