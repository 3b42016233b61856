// Device memory at the addresses at which an application had it.
#pragma once

#include <map>
#include <memory>

#include "oracles/execution/gpu/driver.h"
#include "support/launch.h"

namespace gpu_reduce::gpu {

/// The ranges of addresses to reserve for the buffers that have an address.
std::vector<std::pair<uint64_t, uint64_t>> reservationsFor(const Launch& launch);

class FixedMemory {
 public:
  explicit FixedMemory(const cuda::Driver& driver) : driver_(driver) {}

  /// Maps the pages of the buffers that have an address and no others, and fills them. False if
  /// this process has something else at one of them.
  bool map(const Launch& launch, uint8_t fill);

 private:
  /// Each by its first and its last address, and given back with its last owner.
  using Ranges = std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<void>>;

  const cuda::Driver& driver_;
  Ranges reserved_, mapped_;
};

}  // namespace gpu_reduce::gpu
