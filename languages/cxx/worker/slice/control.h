// Writes the blocks of a function as nested statements.
#pragma once

#include "languages/cxx/worker/slice/values.h"

namespace gpu_reduce::cxx::slice {

/// Without the braces. The function's loops must be in LCSSA form.
std::string bodyOf(llvm::Function& function, Values& values);

/// Of a local or a global variable, without its storage class and its value: `int a[4]`.
std::string declaratorOf(const llvm::Value& variable, llvm::Align alignment, Values& values);

}  // namespace gpu_reduce::cxx::slice
