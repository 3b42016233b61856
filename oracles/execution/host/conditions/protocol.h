// libgpu-reduce-conditions.so changes what a correct program may not count on, such as the speed of
// its clock, and remarks on what it sees. These are the variables that it reads.
#pragma once

namespace gpu_reduce::conditions {

constexpr const char* kLibrary = "libgpu-reduce-conditions.so";

/// If set, about a minute passes between any two looks at a clock.
constexpr const char* kWarp = "GPU_REDUCE_WARP";
/// Of the program's arithmetic, but not of its printing: `up` or `down`.
constexpr const char* kRounding = "GPU_REDUCE_ROUNDING";
/// If set, the host stands in for the one device, and puts no `target nowait` off.
constexpr const char* kAsDevice = "GPU_REDUCE_AS_DEVICE";
/// The file to which it adds a line for each remark.
constexpr const char* kRemarks = "GPU_REDUCE_REMARKS";

/// The folder in which regions are recorded. `order` lists them as they first run, each as its
/// number and that of its process. `NUMBER.PROCESS.0` has their inputs, and `.1` their outputs.
constexpr const char* kRecordings = "GPU_REDUCE_RECORDINGS";

/// An operation has made or met a NaN.
constexpr const char* kInvalid = "gpu-reduce: invalid";
/// Two variables overlap. Their numbers follow.
constexpr const char* kOverlap = "gpu-reduce: overlap";

/// The bits of what gpu_reduce_variable() is told beside the number of a variable.
enum Role : int { First = 1, Dummy = 2, Written = 4 };

}  // namespace gpu_reduce::conditions
