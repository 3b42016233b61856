// Replaces the structs that functions have returned by value with their members.
#pragma once

namespace llvm {
class Function;
}

namespace gpu_reduce::cxx::slice {

/// Afterwards only a call yields a struct that is still in use, and its members are taken out right
/// behind it.
void splitAggregates(llvm::Function& function);

}  // namespace gpu_reduce::cxx::slice
