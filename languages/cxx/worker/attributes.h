// Holds IR to what its attributes, metadata and calling conventions say, and names those that
// nothing checks.
#pragma once

#include "languages/cxx/worker/marker.h"

namespace gpu_reduce::cxx {

/// Raises a doubt for each that is not known, or that lets a compiler change results.
void examineAttributes(Marker& marker, const llvm::Function& function);

void checkParameters(Marker& marker, llvm::Function& function);
/// For the operands of a call or a `ret`.
void checkOperands(Marker& marker, llvm::Instruction& instruction);
/// Returns what takes the place of `result`, the value of a call or a load.
llvm::Value* checkResult(Marker& marker, llvm::Instruction& instruction, llvm::Value* result,
                         llvm::Instruction* place);

/// For `llvm.assume`, which CUDA has too.
void checkAssumption(Marker& marker, llvm::Instruction& instruction);

}  // namespace gpu_reduce::cxx
