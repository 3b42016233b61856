// What the functions that the program calls have in common.
#pragma once

#include "oracles/validity/offload/device/device.h"

#define ENTRY extern "C" __attribute__((visibility("default")))

/// Within the instruction that made the call.
#define CALLER static_cast<Site>(Address(__builtin_return_address(0)) - 1)

/// The program is built with frame pointers, so ours points to the caller's.
#define CALLERS_FRAME \
  (Bytes{Address(__builtin_frame_address(0)), *static_cast<Address*>(__builtin_frame_address(0))})

namespace gpu_reduce::offload {

inline SimulatedDevice& device() { return SimulatedDevice::instance(); }

}  // namespace gpu_reduce::offload
