// libgpu-reduce-runtime.so stands in for the CUDA runtime, and hands each launch to gpu-reduce. It
// is as strict as CUDA allows: the host cannot touch device memory, and work is done only once the
// host waits for it. languages/cxx/stand_in_runtime.cuh has the calls that need the toolkit's
// types.
#pragma once

#include <cstdio>
#include <functional>
#include <mutex>
#include <optional>
#include <set>

#include "oracles/validity/host/runtime/protocol.h"

namespace gpu_reduce::runtime {

using Stream = const void*;
using Work = std::vector<std::function<void()>>;

struct Allocation {
  char* bytes = nullptr;  ///< For memory that the host may touch, this is also its address.
  size_t size = 0;
  std::string unit, variable;
};

struct Symbol {
  std::string unit, name;
  uint64_t address = 0;  ///< Of a variable, once it has one.
  bool isConstant = false;
};

class Device {
 public:
  std::map<const void*, Symbol> kernels, variables;  ///< By what stands for them on the host.
  std::optional<Work> graph;                         ///< While a stream is being captured.
  uint64_t heapBytes = 0;
  /// Whether a launch gets all memory, since its pointers may lie outside of what they lead to.
  bool reachesAll = false;

  Reply ask(const Request& request) const;
  [[noreturn]] void giveUp(const std::string& reason) const;

  void* allocate(size_t size, bool hostMayTouch);
  void share(void* bytes, size_t size) {
    allocations_[reinterpret_cast<uintptr_t>(bytes)] = {static_cast<char*>(bytes), size};
  }
  void release(void* address, bool isOwn);

  /// The allocation that an address is in, or at the end of. Null if there is none.
  const std::pair<const uint64_t, Allocation>* find(uint64_t address) const;
  bool holds(const void* pointer) const { return find(reinterpret_cast<uintptr_t>(pointer)); }

  /// Where the bytes at an address of the device really are.
  char* resolve(const void* pointer, size_t size) const;

  /// Of the variable. Null if gpu-reduce cannot say what it starts with.
  char* addressOf(Symbol& variable);

  void launch(const void* stub, Geometry geometry, void** arguments, Stream stream);
  void enqueue(Stream stream, std::function<void()> work);
  /// Does the work of all streams, in the order in which it came.
  void synchronise();

 private:
  std::vector<Region> reachedBy(const Request& launch) const;

  FILE* requests_ = std::fopen(std::getenv(kRequests), "w");
  FILE* replies_ = std::fopen(std::getenv(kReplies), "r");
  std::map<uint64_t, Allocation> allocations_;
  /// No process has anything there, so the host faults, and a real device can have the same.
  uint64_t nextAddress_ = 0x2000'0000'0000;
  Work pending_;
  std::set<Stream> busy_;
};

/// Locks it for as long as the expression lasts.
class Access {
 public:
  Access();
  Device* operator->() const;

 private:
  std::lock_guard<std::recursive_mutex> lock_;
};

inline Access device() { return {}; }

constexpr int kSuccess = 0;

template <typename T>
int answer(T* place, T value) {
  *place = value;
  return kSuccess;
}

inline int wait() {
  device()->synchronise();
  return kSuccess;
}

}  // namespace gpu_reduce::runtime
