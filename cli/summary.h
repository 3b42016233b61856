// Verdicts and reproducers, as text for a person.
#pragma once

#include <string>

#include "oracles/judge/judge.h"

namespace gpu_reduce::cli {

/// The verdict, what stands behind it, and expected beside actual.
std::string summarise(const Judgement& judgement);

/// The sources, if they are short enough to read here, and the launch with its inputs.
std::string summarise(const Case& reproducer);

}  // namespace gpu_reduce::cli
