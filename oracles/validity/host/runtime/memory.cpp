// The stand-in's calls that allocate, copy and set memory.

#include <cstring>

#include "oracles/validity/host/runtime/device.h"

namespace gpu_reduce::runtime {
namespace {

/// The bits of a cudaMemcpyKind.
constexpr int kToDevice = 1, kFromDevice = 2, kInferred = 4;

struct Rows {
  const void* start;
  size_t pitch;

  const char* operator[](size_t row) const { return static_cast<const char*>(start) + row * pitch; }
};

/// Memory that is said to be the host's stays as it is.
char* bytesAt(const void* pointer, size_t size, bool isOnDevice) {
  return isOnDevice ? device()->resolve(pointer, size)
                    : static_cast<char*>(const_cast<void*>(pointer));
}

/// A copy from or to memory that may be paged out is over when the call returns.
int copy(Rows to, Rows from, size_t width, size_t height, int kind, Stream stream) {
  const bool isKnown[] = {device()->holds(to.start), device()->holds(from.start)};
  const bool toDevice = kind == kInferred ? isKnown[0] : (kind & kToDevice) != 0;
  const bool fromDevice = kind == kInferred ? isKnown[1] : (kind & kFromDevice) != 0;
  device()->enqueue(stream, [=] {
    for (size_t row = 0; row < height && width > 0; ++row)
      std::memmove(bytesAt(to[row], width, toDevice), bytesAt(from[row], width, fromDevice), width);
  });
  return isKnown[0] && isKnown[1] ? kSuccess : wait();
}

char* addressOfSymbol(const void* shadow) {
  const Access all;
  const auto variable = all->variables.find(shadow);
  char* address = variable == all->variables.end() ? nullptr : all->addressOf(variable->second);
  if (!address)
    all->giveUp("it reaches from the host for a variable that starts with an address in it");
  return address;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cudaMalloc(void** address, size_t size) {
  return answer(address, size == 0 ? nullptr : device()->allocate(size, /*hostMayTouch=*/false));
}
int cudaMallocAsync(void** address, size_t size) { return cudaMalloc(address, size); }
int cudaMallocHost(void** address, size_t size) {
  return answer(address, device()->allocate(size, /*hostMayTouch=*/true));
}
int cudaMallocManaged(void** address, size_t size) { return cudaMallocHost(address, size); }
int cudaHostAlloc(void** address, size_t size) { return cudaMallocHost(address, size); }
int cudaHostGetDevicePointer(void** address, void* ofHost) { return answer(address, ofHost); }

int cudaMallocPitch(void** address, size_t* pitch, size_t width, size_t height) {
  constexpr size_t kAlignment = 512;
  *pitch = (width + kAlignment - 1) / kAlignment * kAlignment;
  return cudaMalloc(address, *pitch * height);
}

int cudaHostRegister(void* address, size_t size) {
  device()->share(address, size);
  return kSuccess;
}

int cudaHostUnregister(void* address) {
  wait();
  device()->release(address, /*isOwn=*/false);
  return kSuccess;
}

int cudaFreeAsync(void* address, Stream stream) {
  device()->enqueue(stream, [=] { device()->release(address, /*isOwn=*/true); });
  return kSuccess;
}

int cudaFree(void* address) {
  wait();
  device()->release(address, /*isOwn=*/true);
  return kSuccess;
}

int cudaFreeHost(void* address) { return cudaFree(address); }

int cudaMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                      size_t height, int kind, Stream stream) {
  return copy({to, toPitch}, {from, fromPitch}, width, height, kind, stream);
}

/// The default stream waits for the others, and they for it.
int cudaMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                 size_t height, int kind) {
  wait();
  copy({to, toPitch}, {from, fromPitch}, width, height, kind, nullptr);
  return wait();
}

int cudaMemcpyAsync(void* to, const void* from, size_t size, int kind, Stream stream) {
  return cudaMemcpy2DAsync(to, 0, from, 0, size, 1, kind, stream);
}
int cudaMemcpy(void* to, const void* from, size_t size, int kind) {
  return cudaMemcpy2D(to, 0, from, 0, size, 1, kind);
}

int cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                      Stream stream) {
  device()->enqueue(stream, [=] {
    for (size_t row = 0; row < height && width > 0; ++row)
      std::memset(device()->resolve(Rows{to, pitch}[row], width), value, width);
  });
  return kSuccess;
}

int cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  wait();
  cudaMemset2DAsync(to, pitch, value, width, height, nullptr);
  return wait();
}

int cudaMemsetAsync(void* to, int value, size_t size, Stream stream) {
  return cudaMemset2DAsync(to, 0, value, size, 1, stream);
}
int cudaMemset(void* to, int value, size_t size) { return cudaMemset2D(to, 0, value, size, 1); }

int cudaGetSymbolAddress(void** address, const void* shadow) {
  return answer<void*>(address, addressOfSymbol(shadow));
}

int cudaGetSymbolSize(size_t* size, const void* shadow) {
  return answer(size,
                device()->find(reinterpret_cast<uintptr_t>(addressOfSymbol(shadow)))->second.size);
}

int cudaMemcpyToSymbol(const void* shadow, const void* from, size_t size, size_t offset, int kind) {
  return cudaMemcpy(addressOfSymbol(shadow) + offset, from, size, kind);
}

int cudaMemcpyToSymbolAsync(const void* shadow, const void* from, size_t size, size_t offset,
                            int kind, Stream stream) {
  return cudaMemcpyAsync(addressOfSymbol(shadow) + offset, from, size, kind, stream);
}

int cudaMemcpyFromSymbol(void* to, const void* shadow, size_t size, size_t offset, int kind) {
  return cudaMemcpy(to, addressOfSymbol(shadow) + offset, size, kind);
}

int cudaMemcpyFromSymbolAsync(void* to, const void* shadow, size_t size, size_t offset, int kind,
                              Stream stream) {
  return cudaMemcpyAsync(to, addressOfSymbol(shadow) + offset, size, kind, stream);
}

int cudaMemGetInfo(size_t* free, size_t* total) { return answer(free, *total = size_t{4} << 30); }
int cudaMemPrefetchAsync() { return kSuccess; }
int cudaMemAdvise() { return kSuccess; }
int cudaStreamAttachMemAsync() { return kSuccess; }

/// 0 for the host's own, 1 for what both may touch, and 2 for the device's.
int __gpu_reduce_kind_of(const void* pointer) {  // NOLINT(bugprone-reserved-identifier)
  const Access all;
  const auto* entry = all->find(reinterpret_cast<uintptr_t>(pointer));
  return !entry ? 0 : entry->first == reinterpret_cast<uintptr_t>(entry->second.bytes) ? 1 : 2;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace gpu_reduce::runtime
