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
  GPU_REDUCE_ENTRY(cuCtxGetCurrent);
  GPU_REDUCE_ENTRY(cuCtxGetDevice);
  GPU_REDUCE_ENTRY(cuCtxSetCurrent);
  GPU_REDUCE_ENTRY(cuDeviceGetAttribute);
  GPU_REDUCE_ENTRY(cuFuncGetModule);
  GPU_REDUCE_ENTRY(cuGraphAddHostNode);
  GPU_REDUCE_ENTRY(cuGraphAddKernelNode_v2);
  GPU_REDUCE_ENTRY(cuGraphChildGraphNodeGetGraph);
  GPU_REDUCE_ENTRY(cuGraphCreate);
  GPU_REDUCE_ENTRY(cuGraphDestroyNode);
  GPU_REDUCE_ENTRY(cuGraphGetNodes);
  GPU_REDUCE_ENTRY(cuGraphKernelNodeCopyAttributes);
  GPU_REDUCE_ENTRY(cuGraphKernelNodeGetAttribute);
  GPU_REDUCE_ENTRY(cuGraphKernelNodeGetParams_v2);
  GPU_REDUCE_ENTRY(cuGraphKernelNodeSetParams_v2);
  GPU_REDUCE_ENTRY(cuGraphNodeGetType);
  GPU_REDUCE_ENTRY(cuKernelGetLibrary);
  GPU_REDUCE_ENTRY(cuLibraryGetModule);
  GPU_REDUCE_ENTRY(cuMemGetAddressRange_v2);
  GPU_REDUCE_ENTRY(cuMemcpyAsync);
  GPU_REDUCE_ENTRY(cuModuleGetGlobal_v2);
  GPU_REDUCE_ENTRY(cuLibraryGetGlobal);
  GPU_REDUCE_ENTRY(cuStreamCreate);
  GPU_REDUCE_ENTRY(cuStreamDestroy_v2);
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
  EntryPoint<CUresult(CUgraphNode, CUgraphNode*, size_t*)> nodeDependencies{
      library, "cuGraphNodeGetDependencies"};
  EntryPoint<CUresult(CUgraph, const CUgraphNode*, const CUgraphNode*, size_t)> addDependencies{
      library, "cuGraphAddDependencies"};
};

}  // namespace gpu_reduce::capture
