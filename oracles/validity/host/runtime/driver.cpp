// libgpu-reduce-driver.so takes the place of libcuda.so.1 for the plugin by which GCC's programs
// offload. It has one small device, and does all work at once.

#include <cstring>
#include <deque>

#include "oracles/validity/host/runtime/device.h"

namespace gpu_reduce::runtime {
namespace {

constexpr int kInvalidValue = 1, kNotFound = 500;

/// The state of a link, and then its image and the module that is loaded from that.
struct Module {
  std::string unit;
  std::vector<std::string> texts;
  std::map<std::string, Symbol*> variables;
  std::deque<char> kernels;  ///< Only their addresses matter.
};

/// What stands for a context, a stream or an event.
void* handle() {
  static char any;
  return &any;
}

/// Of this thread.
std::vector<void*>& contexts() {
  thread_local auto* const stack = new std::vector<void*>;
  return *stack;
}

/// By the driver's numbers for the attributes. Few multiprocessors make few gangs.
int attributeOfDevice(int attribute) {
  static const std::map<int, int> values = {{1, 1024}, {10, 32},   {12, 65536}, {15, 1},    {16, 2},
                                            {31, 1},   {39, 1024}, {40, 1},     {82, 65536}};
  const auto value = values.find(attribute);
  return value == values.end() ? 0 : value->second;
}

/// Either address may be the device's.
int copy(void* to, const void* from, size_t size) {
  const Access access = device();
  std::memmove(access->holds(to) ? access->resolve(to, size) : to,
               access->holds(from) ? access->resolve(from, size) : from, size);
  return kSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#define SUCCEEDS(name) \
  int name() { return kSuccess; }

extern "C" {

SUCCEEDS(cuCtxDestroy_v2)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventQuery)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuLinkDestroy)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamWaitEvent)

int cuInit() {
  device()->reachesAll = true;
  return kSuccess;
}

int cuGetErrorString(int /*error*/, const char** text) {
  return answer(text, "refused by gpu-reduce's stand-in");
}
int cuDriverGetVersion(int* version) { return answer(version, 12000); }
int cuDeviceGetCount(int* count) { return answer(count, 1); }
int cuDeviceGet(int* number) { return answer(number, 0); }
int cuDeviceGetAttribute(int* value, int attribute) {
  return answer(value, attributeOfDevice(attribute));
}
int cuDeviceTotalMem_v2(size_t* bytes) { return answer(bytes, size_t{1} << 34); }
int cuMemGetInfo_v2(size_t* free, size_t* total) {
  return cuDeviceTotalMem_v2(free) | cuDeviceTotalMem_v2(total);
}

int cuDeviceGetName(char* name, int size) {
  std::snprintf(name, size, "gpu-reduce");
  return kSuccess;
}

int cuCtxPushCurrent_v2(void* context) {
  contexts().push_back(context);
  return kSuccess;
}

int cuCtxCreate_v2(void** context) { return cuCtxPushCurrent_v2(*context = handle()); }
int cuCtxGetCurrent(void** context) {
  return answer(context, contexts().empty() ? nullptr : handle());
}

int cuCtxGetDevice(int* number) {
  constexpr int kInvalidContext = 201;
  return contexts().empty() ? kInvalidContext : answer(number, 0);
}

int cuCtxPopCurrent_v2(void** context) {
  if (!contexts().empty())
    contexts().pop_back();
  return answer(context, handle());
}

int cuStreamCreate(void** stream) { return answer(stream, handle()); }
int cuEventCreate(void** event) { return answer(event, handle()); }
int cuEventElapsedTime(float* time) { return answer(time, 0.0F); }

int cuStreamAddCallback(void* stream, void (*callback)(void*, int, void*), void* data) {
  callback(stream, kSuccess, data);
  return kSuccess;
}

int cuMemAlloc_v2(void** address, size_t size) {
  return answer(address, device()->allocate(size, /*hostMayTouch=*/false));
}
int cuMemAllocHost_v2(void** address, size_t size) {
  return answer(address, device()->allocate(size, /*hostMayTouch=*/true));
}
int cuMemHostGetDevicePointer_v2(void** address, void* host) { return answer(address, host); }

int cuMemFree_v2(void* address) {
  device()->release(address, /*isOwn=*/true);
  return kSuccess;
}

int cuMemFreeHost(void* address) { return cuMemFree_v2(address); }

int cuMemGetAddressRange_v2(uint64_t* base, size_t* size, uint64_t address) {
  const auto* entry = device()->find(address);
  return entry ? answer(base, entry->first) | answer(size, entry->second.size) : kNotFound;
}

int cuMemcpy(void* to, const void* from, size_t size) { return copy(to, from, size); }
int cuMemcpyHtoD_v2(void* to, const void* from, size_t size) { return copy(to, from, size); }
int cuMemcpyDtoH_v2(void* to, const void* from, size_t size) { return copy(to, from, size); }
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t size) { return copy(to, from, size); }
int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t size) { return copy(to, from, size); }
int cuMemcpyDtoDAsync_v2(void* to, const void* from, size_t size) { return copy(to, from, size); }

int cuLinkCreate_v2(unsigned count, const int* options, char** values, Module** state) {
  constexpr int kInfoLog = 3, kErrorLog = 5;
  for (unsigned index = 0; index < count; ++index)
    if (options[index] == kInfoLog || options[index] == kErrorLog)
      values[index][0] = '\0';
  return answer(state, new Module);
}

int cuLinkCreate(unsigned count, const int* options, char** values, Module** state) {
  return cuLinkCreate_v2(count, options, values, state);
}

int cuLinkAddData_v2(Module* state, int /*kind*/, const char* text) {
  state->texts.emplace_back(text);
  return kSuccess;
}

int cuLinkAddData(Module* state, int kind, const char* text) {
  return cuLinkAddData_v2(state, kind, text);
}
int cuLinkComplete(Module* state, Module** image) { return answer(image, state); }
int cuModuleLoad() { return kInvalidValue; }

int cuModuleLoadData(Module** loaded, Module* module) {
  const Access access = device();
  module->unit =
      std::to_string(access->kernels.size()) + "." + std::to_string(access->variables.size());
  const Reply reply = access->ask(
      {.kind = Request::Kind::Link, .unit = module->unit, .parameters = std::move(module->texts)});
  for (const std::string& name : reply.variables) {
    const auto entry = module->variables.emplace(name, nullptr).first;
    entry->second = &(access->variables[&entry->first] = {module->unit, name});
  }
  return answer(loaded, module);
}

int cuModuleGetFunction(const void** kernel, Module* module, const char* name) {
  *kernel = &module->kernels.emplace_back();
  device()->kernels[*kernel] = {module->unit, name};
  return kSuccess;
}

int cuModuleGetGlobal_v2(char** address, size_t* size, Module* module, const char* name) {
  const Access access = device();
  const auto variable = module->variables.find(name);
  *address = variable == module->variables.end() ? nullptr : access->addressOf(*variable->second);
  if (!*address)
    return kNotFound;
  return answer(size, access->find(variable->second->address)->second.size);
}

int cuFuncGetAttribute(int* value, int attribute) {
  constexpr int kMostThreads = 0;
  return answer(value, attribute == kMostThreads ? 1024 : 32);  // Or else its registers.
}

int cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads) {
  return answer(blocks, 2) | answer(threads, 256);
}

/// OpenMP's regions get their parameters, which are all pointers, as the first of the options.
int cuLaunchKernel(const void* kernel, unsigned gridX, unsigned gridY, unsigned gridZ,
                   unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                   void* /*stream*/, void** parameters, void** options) {
  std::vector<void*> packed;
  for (size_t offset = 0; !parameters && offset < *static_cast<size_t*>(options[3]);
       offset += sizeof(void*))
    packed.push_back(static_cast<char*>(options[1]) + offset);
  device()->launch(kernel, {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes},
                   parameters ? parameters : packed.data(), nullptr);
  return wait();
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace gpu_reduce::runtime
