// The GPUs that a line of nvcc or Clang compiles for.
#pragma once

#include "oracles/toolchain/compiler_line.h"

namespace gpu_reduce {

/// Whether nvcc takes -cubin with it: it names one kind of machine code, and no PTX.
bool makesOneCubin(const CompilerLine& line);

bool hasSeveralTargets(const CompilerLine& line);

/// With only the target whose code a GPU of that capability would run, such as 90 for Hopper.
CompilerLine forOneGpu(CompilerLine line, int capability);

}  // namespace gpu_reduce
