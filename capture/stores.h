// Guesses the type of a buffer from the code that stores to it.
#pragma once

#include "languages/ptx/syntax.h"
#include "support/element.h"

namespace gpu_reduce::capture {

/// Of what a load, a store or an atomic operation of the module moves.
Element typeMovedBy(const ptx::Module& module, const ptx::Instruction& access);

/// Of the floats that the module may store to global memory, if it stores any.
std::optional<Element> floatStoredIn(const ptx::Module& module);

}  // namespace gpu_reduce::capture
