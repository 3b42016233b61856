// Reads the cache in which Triton keeps each kernel's cubin, its PTX and its options.
#pragma once

#include "capture/application.h"
#include "support/command_line.h"

namespace gpu_reduce::capture {

struct TritonKernel {
  std::string ptx;
  Words ptxasOptions;
  std::string description;  ///< "Triton 3.6.0 with BLOCK=64, num_warps=4, num_stages=3"
};

/// Inductor moves it while the process runs.
fs::path tritonCacheOf(const PausedLaunch& launch);

std::optional<TritonKernel> findInTritonCache(const fs::path& cache, const std::string& kernel,
                                              std::string_view cubin);

}  // namespace gpu_reduce::capture
