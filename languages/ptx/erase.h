// Deletes code from a syntax tree, which is far quicker than to delete its text and parse again.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "languages/ptx/syntax.h"

namespace gpu_reduce::ptx {

/// Erases the instructions and the guards whose text is gone, and says whether there were any. All
/// names stay declared, and all views keep their places in the text.
bool erase(Function& function, llvm::function_ref<bool(std::string_view)> isGone);

}  // namespace gpu_reduce::ptx
