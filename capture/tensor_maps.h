// Recognises the tensor maps that an application has had the driver encode. Their bytes are opaque,
// but for the first eight, which are the tensor's address.
#pragma once

#include "capture/application.h"
#include "support/launch.h"

namespace gpu_reduce::capture {

/// Describes each that lies in the launch's parameters, variables or memory, if its tensor is in
/// that memory too.
void describeTensorMaps(Launch& launch, const std::vector<EncodedTensorMap>& known);

}  // namespace gpu_reduce::capture
