// The worker's side: a live CUDA context that loads, launches and reads back one kernel at a time.
#pragma once

#include <memory>
#include <vector>

#include "oracles/execution/gpu/driver.h"
#include "oracles/execution/gpu/fixed_memory.h"
#include "oracles/execution/gpu/protocol.h"
#include "support/cache.h"
#include "support/descriptor.h"

namespace gpu_reduce::gpu {

class Context {
 public:
  /// Takes over standard output, where the driver writes what kernels print. Throws an Error if
  /// there is no GPU.
  Context();

  /// 90 for Hopper.
  int capability() const;
  Reply run(const Request& request);

 private:
  /// A module or an allocation, released with its last owner.
  using Resource = std::shared_ptr<void>;

  Resource moduleFor(const Request& request);
  /// Some are fixed once a kernel has used them.
  bool setLimits(const ContextLimits& limits);
  Resource load(const Blob& image) const;
  Resource allocate(size_t size) const;
  void upload(cuda::Address address, const Blob& bytes) const;
  void keepOriginals(const Launch& launch);
  cuda::Address addressOfVariable(const Resource& module, const Argument& argument) const;
  std::vector<Resource> place(const Request& request, const Resource& module, Reply& reply);
  void fill(const Launch& launch, const std::vector<uint64_t>& addresses) const;
  void launch(const Resource& module, const Launch& launch,
              const std::vector<uint64_t>& addresses) const;
  const Resource& serviceKernels();
  void fillSharedMemory(uint8_t fill);
  void await(Seconds timeLimit, Reply& reply) const;
  /// A byte for each page, which is 1 if the page may have changed.
  std::string pagesToRead(cuda::Address address, const Blob& before);
  void readBack(const Request& request, Reply& reply);
  bool guardIntact(cuda::Address guard, uint8_t fill);
  std::string_view download(cuda::Address address, size_t size);
  std::string takePrints() const;

  cuda::Driver driver_;
  int device_ = 0;
  Descriptor prints_;
  /// All buffers live here, so that both sides see the same addresses.
  Resource arena_;
  size_t arenaSize_ = 0;
  /// What the large buffers of the last request held, by content.
  std::map<Hash, Resource> originals_;
  FixedMemory fixed_{driver_};
  std::map<int, size_t> defaultLimits_;  ///< Of those that were ever set.
  Resource serviceKernels_;
  /// Modules that took the JIT's time, and that no run can change.
  Cache<Resource> compiled_{size_t{4} << 20};
  /// What a faulted or hung kernel held. Releasing it would wait for the kernel.
  std::vector<Resource> abandoned_;
  std::string staging_;
};

}  // namespace gpu_reduce::gpu
