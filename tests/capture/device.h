// Stands in for an application that is about to launch a kernel.
#pragma once

#include <map>
#include <vector>

#include "capture/recorder.h"

namespace gpu_reduce::capture {

template <typename Word>
std::string bytesOf(const std::vector<Word>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)};
}

struct FakeDevice {
  /// Each word of the allocation holds its own number, unless it is written.
  uint64_t allocate(uint64_t size);
  void write(uint64_t address, std::string_view bytes) { written[address] = bytes; }
  void define(const std::string& variable, std::string_view bytes);

  /// Of the kernel `k`. The device must outlive it.
  PausedLaunch pause(const std::string& image, const std::vector<std::string>& parameters,
                     uint32_t threads);

  std::vector<Range> allocations;
  std::map<std::string, Range> variables;
  std::map<uint64_t, std::string> written;
  std::map<std::string, std::string> environment;
  std::string tensorMaps;  ///< Packed.
  uint64_t bytesRead = 0;

 private:
  Range allocationAt(uint64_t address) const;
  std::string read(Range range);
};

/// Sides that need no GPU.
Setup interpreted();

}  // namespace gpu_reduce::capture
