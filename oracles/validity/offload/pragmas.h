// Brings the directives that macros make with `_Pragma` into the text, where the checks find them.
#pragma once

#include "reducer/case.h"

namespace gpu_reduce::offload {

bool mayHidePragmas(const Case& program);

/// From the output of `gcc -E -dD -dI`: the main file with its macros expanded, its `#include`s as
/// they were, and a `#line` wherever the lines have moved.
std::string ownPartOf(std::string_view preprocessed);

}  // namespace gpu_reduce::offload
