// A side with other flags, for experiments.
#pragma once

#include <functional>

#include "oracles/toolchain/families.h"

namespace gpu_reduce {

/// Adds to each line what `flagsFor` gives for its compiler. A wrapper or a script gets the flags
/// of the compiler that it runs. A build gets them in the lines that it was seen to run, and so
/// only with BuildOptions::shortCuts.
Side withFlagsFor(Side side, const std::function<Words(const Family&)>& flagsFor);

/// With this level of optimisation in place of any other.
std::string withLevel(const std::string& line, const std::string& level);

/// At -O0. Nothing for nvcc, which has no one level, or for a script, whose fault may count on what
/// the stages before it write.
std::optional<Side> unoptimised(Side side);

}  // namespace gpu_reduce
