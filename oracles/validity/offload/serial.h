// Rewrites a program so that one thread of the device does all its work, and data moves as before.
#pragma once

#include <string>
#include <string_view>

#include "languages/directives/directives.h"

namespace gpu_reduce::offload {

/// `parallel` becomes `serial`, and every loop and routine `seq`. `kernels` stays, since it copies
/// scalars that `serial` does not. OpenMP gets one team, one thread and one lane. False if the
/// directive has nothing to do with that.
bool serialise(Directive& directive);

}  // namespace gpu_reduce::offload
