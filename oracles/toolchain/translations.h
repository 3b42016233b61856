// The flags of other compilers in GCC's or Clang's spelling.
#pragma once

#include <optional>

#include "oracles/toolchain/compiler_line.h"

namespace gpu_reduce {

/// No words for a flag that leaves the meaning of a program alone, and nothing for one that is not
/// known.
std::optional<Words> translated(const CompilerLine::Part& flag);

/// Whether all that the flag does to a program's meaning shows in nvcc's dry run.
bool isKnownToNvcc(const CompilerLine::Part& flag);

}  // namespace gpu_reduce
