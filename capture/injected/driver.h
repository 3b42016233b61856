// The entry points of the driver that has loaded this library.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

namespace gpu_reduce::capture {

/// A function that an older driver lacks fails when it is called.
template <typename Function>
class EntryPoint {
 public:
  EntryPoint(void* library, const char* name)
      : function_(reinterpret_cast<Function*>(dlsym(library, name))) {}

  bool exists() const { return function_ != nullptr; }

  /// Whether it succeeds.
  template <typename... Arguments>
  bool operator()(Arguments... arguments) const {
    return function_ && function_(arguments...) == 0;
  }

 private:
  Function* function_;
};

struct Driver {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define GPU_REDUCE_ENTRY(name) \
  EntryPoint<decltype(::name)> name { library, #name }
  GPU_REDUCE_ENTRY(cuCtxGetDevice);
  GPU_REDUCE_ENTRY(cuDeviceGetAttribute);
  GPU_REDUCE_ENTRY(cuFuncGetModule);
  GPU_REDUCE_ENTRY(cuGraphClone);
  GPU_REDUCE_ENTRY(cuGraphDestroy);
  GPU_REDUCE_ENTRY(cuGraphExecDestroy);
  GPU_REDUCE_ENTRY(cuGraphExecGetFlags);
  GPU_REDUCE_ENTRY(cuGraphExecKernelNodeSetParams_v2);
  GPU_REDUCE_ENTRY(cuGraphGetNodes);
  GPU_REDUCE_ENTRY(cuGraphInstantiateWithFlags);
  GPU_REDUCE_ENTRY(cuGraphKernelNodeGetAttribute);
  GPU_REDUCE_ENTRY(cuGraphKernelNodeGetParams_v2);
  GPU_REDUCE_ENTRY(cuGraphKernelNodeSetParams_v2);
  GPU_REDUCE_ENTRY(cuGraphLaunch);
  GPU_REDUCE_ENTRY(cuGraphNodeFindInClone);
  GPU_REDUCE_ENTRY(cuGraphNodeGetType);
  GPU_REDUCE_ENTRY(cuGraphNodeSetEnabled);
  GPU_REDUCE_ENTRY(cuLibraryGetGlobal);
  GPU_REDUCE_ENTRY(cuLibraryGetModule);
  GPU_REDUCE_ENTRY(cuMemGetAddressRange_v2);
  GPU_REDUCE_ENTRY(cuMemcpyAsync);
  GPU_REDUCE_ENTRY(cuModuleGetGlobal_v2);
  GPU_REDUCE_ENTRY(cuStreamIsCapturing);
  GPU_REDUCE_ENTRY(cuStreamSynchronize);
#undef GPU_REDUCE_ENTRY
  // NOLINTEND(bugprone-macro-parentheses)

  // Some toolkits do not declare these. Of a pair, the one that fits the handle succeeds.
  using GetName = CUresult(const char**, CUfunction);
  using GetParameter = CUresult(CUfunction, size_t, size_t*, size_t*);
  EntryPoint<GetName> functionName{library, "cuFuncGetName"},
      kernelName{library, "cuKernelGetName"};
  EntryPoint<GetParameter> functionParameter{library, "cuFuncGetParamInfo"},
      kernelParameter{library, "cuKernelGetParamInfo"};
  EntryPoint<CUresult(CUlibrary*, CUkernel)> cuKernelGetLibrary{library, "cuKernelGetLibrary"};
  EntryPoint<CUresult(CUgraphNode, CUgraphNode*, size_t*)> nodeDependencies{
      library, "cuGraphNodeGetDependencies"};
};

}  // namespace gpu_reduce::capture
