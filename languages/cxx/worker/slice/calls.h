// Calls in C: of the toolkit's functions, of intrinsics, and inline assembly.
#pragma once

#include "languages/cxx/worker/slice/values.h"

namespace gpu_reduce::cxx::slice {

/// "threadIdx.x" and the like. Empty if the instruction reads no such thing.
std::string coordinateOf(const llvm::Instruction& instruction);

/// Whether it can only be written as assembly.
bool needsStatement(const llvm::CallInst& call);

Expression callOf(const llvm::CallInst& call, Values& values);

/// With the declarations of its results.
std::string assemblyOf(const llvm::CallInst& call, Values& values);

}  // namespace gpu_reduce::cxx::slice
