// As much of the driver and of CUPTI as the injected library needs. Device memory is the host's,
// and kernels do nothing.
#include <cupti.h>
#include <dlfcn.h>

#include <cstdlib>
#include <list>
#include <set>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr): these are CUDA's.
struct CUmod_st {};
struct CUfunc_st {
  CUmodule module;
  std::string name;
};

namespace {

struct State {
  CUpti_CallbackFunc callback = nullptr;
  void* subscriber = nullptr;
  std::set<CUpti_CallbackId> enabled;
  std::list<CUmod_st> modules;
  std::list<CUfunc_st> functions;
  std::list<std::vector<char>> allocations;
};

State& state() {
  static State the;
  return the;
}

void report(CUpti_CallbackId id, CUpti_ApiCallbackSite site, const void* parameters,
            const char* symbol = nullptr) {
  CUresult result = CUDA_SUCCESS;
  const CUpti_CallbackData data{site, "", parameters, &result, symbol};
  if (state().enabled.contains(id))
    state().callback(state().subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

}  // namespace

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void* subscriber) {
  state().callback = callback;
  state().subscriber = subscriber;
  return std::getenv("MOCK_PROFILER") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                      : CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId id) {
  state().enabled.insert(id);
  return CUPTI_SUCCESS;
}

CUresult cuInit(unsigned) {
  if (const char* path = std::getenv("CUDA_INJECTION64_PATH"))
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  *module = &state().modules.emplace_back();
  const cuModuleLoad_params parameters{module, path};
  report(CUPTI_DRIVER_TRACE_CBID_cuModuleLoad, CUPTI_API_EXIT, &parameters);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  *function = &state().functions.emplace_back(CUfunc_st{module, name});
  return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  *module = function->module;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  *address = reinterpret_cast<CUdeviceptr>(state().allocations.emplace_back(size).data());
  return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  for (const std::vector<char>& allocation : state().allocations) {
    *base = reinterpret_cast<CUdeviceptr>(allocation.data());
    *size = allocation.size();
    if (address - *base < *size)
      return CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemcpy(CUdeviceptr target, CUdeviceptr source, size_t size) {
  memcpy(reinterpret_cast<void*>(target), reinterpret_cast<const void*>(source), size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t size, CUstream) {
  return cuMemcpy(target, source, size);
}

CUresult cuStreamSynchronize(CUstream) { return CUDA_SUCCESS; }

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned shared,
                        CUstream stream, void** each, void** extra) {
  const cuLaunchKernel_params parameters{function, gridX,  gridY,  gridZ, blockX, blockY,
                                         blockZ,   shared, stream, each,  extra};
  report(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_API_ENTER, &parameters,
         function->name.c_str());
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
