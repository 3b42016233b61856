// Runs a few lines of PTX as the body of a kernel.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "languages/ptx/interpreter/interpreter.h"

namespace gpu_reduce::ptx::snippet {

using Status = Execution::Status;

struct Setting {
  Dim3 grid, block;
  std::string declarations;  ///< Before the kernel.
  uint32_t sharedBytes = 0;
  uint32_t variant = 0;
  std::optional<uint64_t> onlyBlock;
  uint64_t stepLimit = 1 << 24;
  Observer* observer = nullptr;
  std::stop_token stop;
  Dim3 cluster;
  bool isCooperative = false;
};

struct Result {
  Status status;
  Diagnosis diagnosis;
  std::vector<uint32_t> words;  ///< Of the buffer.
  std::vector<std::string> prints;
  std::vector<size_t> unspecifiedWords;
  bool isOpen, printsUnspecified;

  std::vector<uint32_t> first(size_t count) const { return {words.data(), words.data() + count}; }
};

/// The body starts on line 2 of k.ptx. It has the registers %p0-7, %h0-7, %r0-7 and %w0-7; %t,
/// which is %tid.x; %b, which is %ctaid.x; %out, the address of 1024 zeroed words; %mine, that of
/// word %t; and `tile`, 1024 bytes of shared memory, of which word %t is at %slot.
Result run(const std::string& body, const Setting& setting = {});

/// "finished", or else the rule that stopped the run.
std::string verdict(const std::string& body, const Setting& setting = {});

}  // namespace gpu_reduce::ptx::snippet
