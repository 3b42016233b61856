// What a run leaves in its buffers.
#pragma once

#include <bitset>

#include "languages/ptx/interpreter/machine.h"

namespace gpu_reduce::ptx::interpreter {

/// Tells whether 32 bits could be an address of this run, or half of one.
class AddressSieve {
 public:
  explicit AddressSieve(const Memory& memory);

  bool matches(uint32_t word) const;

 private:
  void add(uint32_t first, uint32_t extent);

  std::vector<std::pair<uint32_t, uint32_t>> ranges_;
  std::bitset<4096> prefixes_;  ///< Their upper 12 bits, which rule out most words at once.
};

/// Fills in the buffers of the result, and which of their bytes are unspecified.
void collectBuffers(Machine& machine);

/// Stops if a buffer holds uninitialised bits, unless they are padding or the author may leave
/// them.
void checkBuffers(Machine& machine);

}  // namespace gpu_reduce::ptx::interpreter
