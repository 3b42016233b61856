// Turns Clang's IR of each kernel into one function of scalars, with no more optimisation than that
// takes, so that the user's compiler still sees the operations of the source.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "languages/cxx/slice.h"
#include "languages/cxx/worker/slice/types.h"

namespace llvm {
class Function;
}

namespace gpu_reduce::cxx::slice {

/// Starts the name of a value that the source has kept in a variable.
constexpr char kNamed = '$';

/// Inlines all but the `builtins` and what the source keeps apart. Loops end in LCSSA form.
void flatten(llvm::ArrayRef<llvm::Function*> kernels, const Signatures& builtins, bool unrolls);

/// For a flat kernel: replaces it with one that takes the members of its structs one by one, and
/// only what it uses.
llvm::Function& splitParameters(llvm::Function& kernel, std::vector<Sliced::Parameter>& parameters);

}  // namespace gpu_reduce::cxx::slice
