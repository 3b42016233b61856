#include "oracles/execution/gpu/driver.h"

#include <dlfcn.h>

#include "support/error.h"

namespace gpu_reduce::cuda {

Driver::Driver() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (!library)
    throw Error("the NVIDIA driver, libcuda.so.1, is not installed");
  const auto load = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (!function)
      throw Error("the NVIDIA driver has no {}", name);
  };
#define GPU_REDUCE_LOAD(name, ...) load(name, #name);
  GPU_REDUCE_DRIVER_API(GPU_REDUCE_LOAD)
#undef GPU_REDUCE_LOAD
#define GPU_REDUCE_FIND(name, ...) name = reinterpret_cast<decltype(name)>(dlsym(library, #name));
  GPU_REDUCE_HOPPER_API(GPU_REDUCE_FIND)
#undef GPU_REDUCE_FIND
}

const char* Driver::nameOf(Result result) const {
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  return name ? name : "an unknown CUDA error";
}

void Driver::check(Result result) const {
  if (result != kSuccess)
    throw Error("{}", nameOf(result));
}

}  // namespace gpu_reduce::cuda
