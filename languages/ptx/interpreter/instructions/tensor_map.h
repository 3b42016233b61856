// How a tensor copy gets at its map.
#pragma once

#include "languages/ptx/interpreter/context.h"
#include "languages/ptx/interpreter/tensor_maps.h"

namespace gpu_reduce::ptx::interpreter {

/// From a generic address. Stops as unsupported unless the case has stated it or the kernel built
/// it.
TensorMapObject loadTensorMap(const Context& context, unsigned lane, uint64_t address);

}  // namespace gpu_reduce::ptx::interpreter
