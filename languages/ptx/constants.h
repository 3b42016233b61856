// The arithmetic of constant expressions: C's, on .s64, .u64 and .f64.
#pragma once

#include <optional>

#include "languages/ptx/syntax.h"

namespace gpu_reduce::ptx {

/// Of a binary operator, from 1 for `||` up. 0 for any other text.
int precedenceOf(std::string_view sign);

/// Nothing if the operator does not take such operands, or divides by zero.
std::optional<Operand> evaluate(std::string_view sign, const Operand& left, const Operand& right);
/// The signs are `+`, `-`, `!`, `~`, and the casts `.s64` and `.u64`.
std::optional<Operand> evaluate(std::string_view sign, Operand constant);

}  // namespace gpu_reduce::ptx
