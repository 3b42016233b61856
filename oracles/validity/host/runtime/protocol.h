// What a program's stand-in for the CUDA runtime says to gpu-reduce, in messages as a Channel sends
// them. Each exchange starts with the name of a kernel:
//
//   stand-in                                  gpu-reduce
//   the name                                  the size of each parameter, as uint32_t
//   a Geometry, then each argument            what the kernel printed, then each buffer
//
// An argument is kBuffer or kScalar and then its bytes. Either end gives up with an empty message,
// after which the stand-in says why.
#pragma once

#include <cstdint>

#include "support/dim3.h"

namespace gpu_reduce::runtime {

/// The variables that name the pipes, and the byte that fills new memory.
constexpr const char* kRequests = "GPU_REDUCE_REQUESTS";
constexpr const char* kReplies = "GPU_REDUCE_REPLIES";
constexpr const char* kFill = "GPU_REDUCE_FILL";

/// Starts each message that gpu-reduce sends, so that none is empty.
constexpr char kReply = 'r';
constexpr char kBuffer = 'b', kScalar = 's';

struct Geometry {
  Dim3 grid, block;
  uint64_t sharedBytes = 0;
};

}  // namespace gpu_reduce::runtime
