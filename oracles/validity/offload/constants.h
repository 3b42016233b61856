// The value of a constant in a directive, which no parser of ours sees as an expression.
#pragma once

#include "reducer/case.h"

namespace gpu_reduce::offload {

/// For sums and products of numbers, and of the macros and constants that the program gives one
/// value.
std::optional<int64_t> valueIn(const Case& program, std::string_view expression);

}  // namespace gpu_reduce::offload
