// Makes `undef` and poison uninitialised values, so that they count only where they matter.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "languages/cxx/worker/marker.h"

namespace gpu_reduce::cxx {

/// For its operands.
void exposeUndef(Marker& marker, llvm::Instruction& instruction);
/// Returns the value that takes the place of the instruction's result.
llvm::Value* exposePoison(Marker& marker, llvm::Instruction& operation);

/// Whether the operand of an `fptosi` or an `fptoui` does not fit its result.
llvm::Value* overflowsInteger(llvm::IRBuilder<>& builder, llvm::Instruction& conversion);
llvm::Value* leastOf(llvm::Type* integer);

}  // namespace gpu_reduce::cxx
