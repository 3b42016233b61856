// Brings back the `?:` and the `&&` that Clang has turned into branches.
#pragma once

namespace llvm {
class Function;
}

namespace gpu_reduce::cxx::slice {

/// Only where both arms are defined in C whatever their operands are.
void formSelects(llvm::Function& function);

}  // namespace gpu_reduce::cxx::slice
