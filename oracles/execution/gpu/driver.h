// The few entry points of the CUDA Driver API that gpu-reduce uses, loaded at run time so that it
// builds without the toolkit. A test checks them against cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "support/dim3.h"

namespace gpu_reduce::cuda {

using Result = int;
using Handle = void*;
using Address = uint64_t;

constexpr Result kSuccess = 0, kNotReady = 600;
constexpr int kMultiprocessorCount = 16, kLargestSharedMemory = 97;  ///< Of a device.
constexpr int kCapabilityMajor = 75, kCapabilityMinor = 76;          ///< Likewise.
constexpr int kDynamicSharedLimit = 8;                               ///< Of a function.
constexpr int kAllowsLargeClusters = 14;                             ///< Likewise.
constexpr int kErrorLog = 5, kErrorLogSize = 6;                      ///< Options of the JIT.

constexpr int kStackLimit = 0, kPrintLimit = 1, kHeapLimit = 2;  ///< Of a context.

/// CUmemAllocationProp and CUmemAccessDesc, for memory of the first device.
struct AllocationProperties {
  int isPinned = 1, handleTypes = 0, isOnDevice = 1, device = 0;
  std::array<uint64_t, 2> reserved{};
};
struct AccessDescription {
  int isOnDevice = 1, device = 0, readsAndWrites = 3;
};

/// CUlaunchAttribute, of those whose values are integers, and CUlaunchConfig.
struct LaunchAttribute {
  static constexpr int kCooperative = 2, kCluster = 4;

  int id = 0;
  alignas(8) std::array<unsigned, 16> value{};
};
struct LaunchConfiguration {
  Dim3 grid, block;
  unsigned sharedBytes = 0;
  Handle stream = nullptr;
  const LaunchAttribute* attributes = nullptr;
  unsigned attributeCount = 0;
};

// clang-format off
#define GPU_REDUCE_DRIVER_API(X)                                                                  \
  X(cuInit, unsigned)                                                                             \
  X(cuGetErrorName, Result, const char**)                                                         \
  X(cuDeviceGet, int*, int)                                                                       \
  X(cuDeviceGetAttribute, int*, int, int)                                                         \
  X(cuDevicePrimaryCtxRetain, Handle*, int)                                                       \
  X(cuCtxSetCurrent, Handle)                                                                      \
  X(cuStreamQuery, Handle)                                                                        \
  X(cuStreamSynchronize, Handle)                                                                  \
  X(cuModuleLoadDataEx, Handle*, const void*, unsigned, int*, void**)                             \
  X(cuModuleUnload, Handle)                                                                       \
  X(cuModuleGetFunction, Handle*, Handle, const char*)                                            \
  X(cuFuncSetAttribute, Handle, int, int)                                                         \
  X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    Handle, void**, void**)                                                                       \
  X(cuLaunchCooperativeKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, Handle, void**)                                                                     \
  X(cuModuleGetGlobal_v2, Address*, size_t*, Handle, const char*)                                 \
  X(cuCtxGetLimit, size_t*, int)                                                                  \
  X(cuCtxSetLimit, int, size_t)                                                                   \
  X(cuMemAddressReserve, Address*, size_t, size_t, Address, uint64_t)                             \
  X(cuMemAddressFree, Address, size_t)                                                            \
  X(cuMemCreate, uint64_t*, size_t, const AllocationProperties*, uint64_t)                        \
  X(cuMemRelease, uint64_t)                                                                       \
  X(cuMemMap, Address, size_t, size_t, uint64_t, uint64_t)                                        \
  X(cuMemUnmap, Address, size_t)                                                                  \
  X(cuMemSetAccess, Address, size_t, const AccessDescription*, size_t)                            \
  X(cuMemAlloc_v2, Address*, size_t)                                                              \
  X(cuMemFree_v2, Address)                                                                        \
  X(cuMemsetD8_v2, Address, unsigned char, size_t)                                                \
  X(cuMemcpyHtoD_v2, Address, const void*, size_t)                                                \
  X(cuMemcpyDtoD_v2, Address, Address, size_t)                                                    \
  X(cuMemcpyDtoH_v2, void*, Address, size_t)

/// Drivers before CUDA 12 may lack these.
#define GPU_REDUCE_HOPPER_API(X)                                                                  \
  X(cuLaunchKernelEx, const LaunchConfiguration*, Handle, void**, void**)                         \
  X(cuTensorMapEncodeTiled, void*, unsigned, unsigned, void*, const uint64_t*, const uint64_t*,   \
    const uint32_t*, const uint32_t*, unsigned, unsigned, unsigned, unsigned)
// clang-format on

struct Driver {
  /// Throws an Error if there is no driver.
  Driver();

  /// Throws an Error that names the result, unless it is success.
  void check(Result result) const;
  const char* nameOf(Result result) const;

#define GPU_REDUCE_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
  GPU_REDUCE_DRIVER_API(GPU_REDUCE_DECLARE)
  GPU_REDUCE_HOPPER_API(GPU_REDUCE_DECLARE)
#undef GPU_REDUCE_DECLARE
};

}  // namespace gpu_reduce::cuda
