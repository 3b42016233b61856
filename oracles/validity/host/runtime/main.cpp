// libgpu-reduce-runtime.so: stands in for the core of the CUDA runtime, and hands each launch to
// gpu-reduce. It is as strict as CUDA allows: the host cannot touch device memory, and a kernel
// runs only once the host waits for it.

#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "oracles/validity/host/runtime/protocol.h"

namespace gpu_reduce::runtime {
namespace {

class Parent {
 public:
  void send(const std::string& message) const {
    const uint64_t size = message.size();
    std::fwrite(&size, sizeof size, 1, requests_);
    std::fwrite(message.data(), 1, size, requests_);
    std::fflush(requests_);
  }

  std::string receive() const {
    uint64_t size = 0;
    if (std::fread(&size, sizeof size, 1, replies_) != 1 || size == 0)
      _exit(EXIT_FAILURE);
    std::string message(size, '\0');
    if (std::fread(message.data(), 1, size, replies_) != size)
      _exit(EXIT_FAILURE);
    return message.substr(1);
  }

  [[noreturn]] void giveUp(const std::string& reason) const {
    send("");
    send(reason);
    _exit(EXIT_FAILURE);
  }

 private:
  FILE* requests_ = std::fopen(std::getenv(kRequests), "w");
  FILE* replies_ = std::fopen(std::getenv(kReplies), "r");
};

struct Allocation {
  char* bytes;  ///< For memory that the host may touch, this is also its address.
  size_t size;
};

struct PendingLaunch {
  std::string kernel;
  Geometry geometry;
  std::vector<std::string> arguments;
};

class Device {
 public:
  std::map<const void*, std::string> kernels;  ///< By the address of the host's stub.
  bool hasVariables = false;
  Geometry configuration;

  void* allocate(size_t size, bool hostMayTouch) {
    auto* bytes = static_cast<char*>(std::malloc(size));
    if (!bytes)
      parent_.giveUp("it allocates more memory than the host has");
    std::memset(bytes, std::strtol(std::getenv(kFill), nullptr, 10), size);
    void* address = hostMayTouch ? bytes
                                 : mmap(nullptr, size + 1, PROT_NONE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    allocations_[reinterpret_cast<uintptr_t>(address)] = {bytes, size};
    return address;
  }

  void release(void* address) {
    synchronise();
    if (const auto entry = allocations_.extract(reinterpret_cast<uintptr_t>(address)))
      std::free(entry.mapped().bytes);
    else if (address)
      parent_.giveUp("it frees what the runtime did not allocate");
  }

  /// Where the bytes at an address really are. Memory that is said to be the host's stays as it is.
  char* resolve(const void* pointer, size_t size, bool isOnDevice) const {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const auto* entry = isOnDevice ? find(address) : nullptr;
    if (isOnDevice && (!entry || size > entry->first + entry->second.size - address))
      parent_.giveUp("it copies or sets memory outside of what it allocated");
    return entry ? entry->second.bytes + (address - entry->first)
                 : static_cast<char*>(const_cast<void*>(pointer));
  }

  bool holds(const void* pointer) const { return find(reinterpret_cast<uintptr_t>(pointer)); }

  void launch(const void* stub, const Geometry& geometry, void** arguments) {
    if (std::exchange(hasLaunched_, true) && hasVariables)
      parent_.giveUp("it keeps __device__ variables from one launch to the next");
    synchronise();
    pending_ = {kernels[stub], geometry};
    parent_.send(pending_.kernel);
    const std::string sizes = parent_.receive();
    for (size_t at = 0; at < sizes.size(); at += sizeof(uint32_t)) {
      uint32_t size = 0;
      std::memcpy(&size, &sizes[at], sizeof size);
      pending_.arguments.emplace_back(static_cast<const char*>(*arguments++), size);
    }
  }

  void synchronise() {
    const PendingLaunch launch = std::exchange(pending_, {});
    if (launch.kernel.empty())
      return;
    std::vector<std::string> messages;
    std::vector<const Allocation*> buffers;
    messages.reserve(launch.arguments.size());
    for (const std::string& argument : launch.arguments)
      messages.push_back(describe(argument, buffers));
    parent_.send({reinterpret_cast<const char*>(&launch.geometry), sizeof launch.geometry});
    for (const std::string& message : messages)
      parent_.send(message);

    const std::string printed = parent_.receive();
    std::fwrite(printed.data(), 1, printed.size(), stdout);
    for (const Allocation* buffer : buffers)
      parent_.receive().copy(buffer->bytes, buffer->size);
  }

 private:
  /// The allocation that an address is in, or at the end of.
  const std::pair<const uintptr_t, Allocation>* find(uintptr_t address) const {
    auto entry = allocations_.upper_bound(address);
    if (entry == allocations_.begin())
      return nullptr;
    --entry;
    return address <= entry->first + entry->second.size ? &*entry : nullptr;
  }

  std::string describe(const std::string& argument, std::vector<const Allocation*>& buffers) const {
    uintptr_t address = 0;
    argument.copy(reinterpret_cast<char*>(&address), sizeof address);
    const auto entry =
        argument.size() == sizeof address ? allocations_.find(address) : allocations_.end();
    const bool isBuffer = entry != allocations_.end();
    const std::string bytes =
        isBuffer ? std::string(entry->second.bytes, entry->second.size) : argument;
    for (size_t at = 0; at + sizeof address <= bytes.size(); at += sizeof address)
      if (std::memcpy(&address, &bytes[at], sizeof address); find(address))
        parent_.giveUp(
            "it passes a kernel a pointer in a struct, in a buffer or into an allocation");
    if (!isBuffer)
      return kScalar + bytes;
    for (const Allocation* other : buffers)
      if (other == &entry->second)
        parent_.giveUp("it passes a kernel one buffer twice");
    buffers.push_back(&entry->second);
    return kBuffer + bytes;
  }

  Parent parent_;
  std::map<uintptr_t, Allocation> allocations_;
  PendingLaunch pending_;
  bool hasLaunched_ = false;
};

/// Never destroyed, since the program's own destructors may need it.
Device& device() {
  static auto* const instance = new Device;
  return *instance;
}

constexpr int kSuccess = 0;

int wait() {
  device().synchronise();
  return kSuccess;
}

template <typename T>
int answer(T* place, T value) {
  *place = value;
  return kSuccess;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void** __cudaRegisterFatBinary(void*) { return reinterpret_cast<void**>(&device()); }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterFunction(void**, const void* stub, const char* name) {
  device().kernels[stub] = name;
}
void __cudaRegisterVar(void**, char*, char*, const char*, int, size_t, int isConstant) {
  device().hasVariables |= isConstant == 0;
}

int __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t sharedBytes) {
  return answer(&device().configuration, {grid, block, sharedBytes});
}
int __cudaPopCallConfiguration(Dim3* grid, Dim3* block, size_t* sharedBytes, void** stream) {
  *grid = device().configuration.grid;
  *block = device().configuration.block;
  *sharedBytes = device().configuration.sharedBytes;
  return answer<void*>(stream, nullptr);
}
int cudaLaunchKernel(const void* stub, Dim3 grid, Dim3 block, void** arguments,
                     size_t sharedBytes) {
  device().launch(stub, {grid, block, sharedBytes}, arguments);
  return kSuccess;
}

int cudaMalloc(void** address, size_t size) {
  return answer(address, device().allocate(size, false));
}
int cudaMallocHost(void** address, size_t size) {
  return answer(address, device().allocate(size, true));
}
int cudaMallocManaged(void** address, size_t size) { return cudaMallocHost(address, size); }
int cudaHostAlloc(void** address, size_t size) { return cudaMallocHost(address, size); }
int cudaFree(void* address) {
  device().release(address);
  return kSuccess;
}
int cudaFreeHost(void* address) { return cudaFree(address); }

int cudaMemcpy(void* to, const void* from, size_t size, int kind) {
  constexpr int kToDevice = 1, kFromDevice = 2, kInferred = 4;
  const auto resolve = [&](const void* pointer, int bit) {
    return device().resolve(pointer, size,
                            kind == kInferred ? device().holds(pointer) : (kind & bit) != 0);
  };
  wait();
  std::memcpy(resolve(to, kToDevice), resolve(from, kFromDevice), size);
  return kSuccess;
}
int cudaMemset(void* to, int value, size_t size) {
  wait();
  std::memset(device().resolve(to, size, true), value, size);
  return kSuccess;
}

int cudaDeviceSynchronize() { return wait(); }
int cudaDeviceReset() { return wait(); }
int cudaStreamSynchronize() { return wait(); }
int cudaEventSynchronize() { return wait(); }
int cudaEventCreate(void** event) { return answer<void*>(event, &device()); }
int cudaEventRecord() { return kSuccess; }
/// Any time will do, as long as it shows that it is one.
int cudaEventElapsedTime(float* milliseconds) {
  const auto start = std::chrono::steady_clock::now();
  const std::chrono::duration<float, std::milli> spent = std::chrono::steady_clock::now() - start;
  return answer(milliseconds, 1 + spent.count());
}
int cudaEventDestroy() { return kSuccess; }
int cudaGetDeviceCount(int* count) { return answer(count, 1); }
int cudaGetDevice(int* number) { return answer(number, 0); }
int cudaSetDevice() { return kSuccess; }
int cudaFuncSetAttribute() { return kSuccess; }
int cudaGetLastError() { return kSuccess; }
int cudaPeekAtLastError() { return kSuccess; }
const char* cudaGetErrorName() { return "cudaSuccess"; }
const char* cudaGetErrorString() { return "no error"; }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace gpu_reduce::runtime
