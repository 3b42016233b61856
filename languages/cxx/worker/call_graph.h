// Which functions a kernel may run.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace gpu_reduce::cxx {

/// The roots and all that they may call. A call through a pointer may go to any function whose
/// address is taken, since another kernel may have stored it.
llvm::SetVector<const llvm::Function*> reachedFrom(llvm::ArrayRef<const llvm::Function*> roots);

}  // namespace gpu_reduce::cxx
