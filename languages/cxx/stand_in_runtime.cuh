// The calls of the stand-in for the CUDA runtime whose types differ from one toolkit to the next.
// Only the checked build of a program's host part sees this. Its device is a small one, which keeps
// grids small.

extern "C" {

int __gpu_reduce_capability();
int __gpu_reduce_most_threads(const void* stub);
int __gpu_reduce_kind_of(const void* pointer);
int __gpu_reduce_launch_clusters(const void* stub, dim3 grid, dim3 block, dim3 cluster,
                                 bool isCooperative, void** arguments, size_t sharedBytes,
                                 cudaStream_t stream);
void __gpu_reduce_lacks(const char* name);

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int) {
  *device = {"interpreter"};
  device->major = __gpu_reduce_capability() / 10;
  device->minor = __gpu_reduce_capability() % 10;
  device->multiProcessorCount = 4;
  device->warpSize = 32;
  device->maxThreadsPerBlock = device->maxThreadsDim[0] = device->maxThreadsDim[1] = 1024;
  device->maxThreadsDim[2] = 64;
  device->maxGridSize[0] = 0x7fffffff;
  device->maxGridSize[1] = device->maxGridSize[2] = 65535;
  device->maxThreadsPerMultiProcessor = 2048;
  device->maxBlocksPerMultiProcessor = 32;
  device->regsPerBlock = device->regsPerMultiprocessor = 65536;
  device->sharedMemPerBlock = 48 << 10;
  device->sharedMemPerBlockOptin = 227 << 10;
  device->sharedMemPerMultiprocessor = 228 << 10;
  device->reservedSharedMemPerBlock = 1024;
  device->totalConstMem = 64 << 10;
  device->totalGlobalMem = size_t(4) << 30;
  device->l2CacheSize = 1 << 20;
  device->memoryBusWidth = 256;
  device->memPitch = 0x7fffffff;
  device->textureAlignment = 512;
  device->asyncEngineCount = device->concurrentKernels = device->canMapHostMemory = 1;
  device->unifiedAddressing = device->managedMemory = device->concurrentManagedAccess = 1;
  device->cooperativeLaunch = device->memoryPoolsSupported = 1;
#if CUDART_VERSION < 13000
  device->clockRate = device->memoryClockRate = 1000000;
#endif
  return cudaSuccess;
}

/// What it does not list, the device lacks.
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  const struct {
    cudaDeviceAttr attribute;
    size_t value;
  } known[] = {
#define __GPU_REDUCE_ROW(name, value) {cudaDevAttr##name, size_t(value)}
      __GPU_REDUCE_ROW(ComputeCapabilityMajor, device.major),
      __GPU_REDUCE_ROW(ComputeCapabilityMinor, device.minor),
      __GPU_REDUCE_ROW(MultiProcessorCount, device.multiProcessorCount),
      __GPU_REDUCE_ROW(WarpSize, device.warpSize),
      __GPU_REDUCE_ROW(MaxThreadsPerBlock, device.maxThreadsPerBlock),
      __GPU_REDUCE_ROW(MaxBlockDimX, device.maxThreadsDim[0]),
      __GPU_REDUCE_ROW(MaxBlockDimY, device.maxThreadsDim[1]),
      __GPU_REDUCE_ROW(MaxBlockDimZ, device.maxThreadsDim[2]),
      __GPU_REDUCE_ROW(MaxGridDimX, device.maxGridSize[0]),
      __GPU_REDUCE_ROW(MaxGridDimY, device.maxGridSize[1]),
      __GPU_REDUCE_ROW(MaxGridDimZ, device.maxGridSize[2]),
      __GPU_REDUCE_ROW(MaxThreadsPerMultiProcessor, device.maxThreadsPerMultiProcessor),
      __GPU_REDUCE_ROW(MaxBlocksPerMultiprocessor, device.maxBlocksPerMultiProcessor),
      __GPU_REDUCE_ROW(MaxRegistersPerBlock, device.regsPerBlock),
      __GPU_REDUCE_ROW(MaxRegistersPerMultiprocessor, device.regsPerMultiprocessor),
      __GPU_REDUCE_ROW(MaxSharedMemoryPerBlock, device.sharedMemPerBlock),
      __GPU_REDUCE_ROW(MaxSharedMemoryPerBlockOptin, device.sharedMemPerBlockOptin),
      __GPU_REDUCE_ROW(MaxSharedMemoryPerMultiprocessor, device.sharedMemPerMultiprocessor),
      __GPU_REDUCE_ROW(ReservedSharedMemoryPerBlock, device.reservedSharedMemPerBlock),
      __GPU_REDUCE_ROW(TotalConstantMemory, device.totalConstMem),
      __GPU_REDUCE_ROW(L2CacheSize, device.l2CacheSize),
      __GPU_REDUCE_ROW(GlobalMemoryBusWidth, device.memoryBusWidth),
      __GPU_REDUCE_ROW(MaxPitch, device.memPitch),
      __GPU_REDUCE_ROW(ClockRate, 1000000),
      __GPU_REDUCE_ROW(MemoryClockRate, 1000000),
      __GPU_REDUCE_ROW(AsyncEngineCount, 1),
      __GPU_REDUCE_ROW(ConcurrentKernels, 1),
      __GPU_REDUCE_ROW(CanMapHostMemory, 1),
      __GPU_REDUCE_ROW(UnifiedAddressing, 1),
      __GPU_REDUCE_ROW(ManagedMemory, 1),
      __GPU_REDUCE_ROW(ConcurrentManagedAccess, 1),
      __GPU_REDUCE_ROW(CooperativeLaunch, 1),
      __GPU_REDUCE_ROW(MemoryPoolsSupported, 1),
#undef __GPU_REDUCE_ROW
  };
  *value = 0;
  for (const auto& row : known)
    if (row.attribute == attribute)
      *value = int(row.value);
  return cudaSuccess;
}

inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* kernel, const void* stub) {
  *kernel = {};
  kernel->maxThreadsPerBlock = __gpu_reduce_most_threads(stub);
  kernel->ptxVersion = kernel->binaryVersion = __gpu_reduce_capability();
  kernel->numRegs = 32;
  kernel->maxDynamicSharedSizeBytes = 48 << 10;
  return cudaSuccess;
}

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* memory, const void* pointer) {
  const int kind = __gpu_reduce_kind_of(pointer);
  *memory = {};
  memory->type = kind == 0   ? cudaMemoryTypeUnregistered
                 : kind == 1 ? cudaMemoryTypeManaged
                             : cudaMemoryTypeDevice;
  memory->devicePointer = kind == 0 ? nullptr : const_cast<void*>(pointer);
  memory->hostPointer = kind == 2 ? nullptr : const_cast<void*>(pointer);
  return cudaSuccess;
}

inline cudaError_t cudaRuntimeGetVersion(int* version) {
  return *version = CUDART_VERSION, cudaSuccess;
}
inline cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

inline cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  *memory = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, extent.height * extent.depth);
}

#if CUDART_VERSION >= 11080
inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* stub,
                                       void** arguments) {
  bool isCooperative = false;
  dim3 cluster;
  for (const cudaLaunchAttribute* attribute = launch->attrs;
       attribute != launch->attrs + launch->numAttrs; ++attribute) {
    isCooperative |= attribute->id == cudaLaunchAttributeCooperative && attribute->val.cooperative;
    if (attribute->id == cudaLaunchAttributeClusterDimension)
      cluster = dim3(attribute->val.clusterDim.x, attribute->val.clusterDim.y,
                     attribute->val.clusterDim.z);
  }
  return cudaError_t(__gpu_reduce_launch_clusters(stub, launch->gridDim, launch->blockDim, cluster,
                                                  isCooperative, arguments,
                                                  launch->dynamicSmemBytes, launch->stream));
}
#endif
}
