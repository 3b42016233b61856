// What the running program's own image says of its static data.
#pragma once

#include <vector>

#include "oracles/validity/offload/device/shadow.h"

namespace gpu_reduce::offload {

/// Of the program and its libraries.
std::vector<Bytes> segments(bool areWritable);

/// The variables that the device has from the start, as `declare` asks.
std::vector<Bytes> declaredVariables();

}  // namespace gpu_reduce::offload
