// The instructions of a module that may touch global memory.
#pragma once

#include <string>
#include <vector>

#include "languages/ptx/syntax.h"
#include "support/element.h"

namespace gpu_reduce::capture {

struct Access {
  const ptx::Function* function = nullptr;
  const ptx::Instruction* instruction = nullptr;
  const ptx::Operand* address = nullptr;
  bool writes = false;
  /// A guess at the type of the data.
  Element type = Element::U32;
  /// Code that puts the number of bytes, or a bound on it, in the 32-bit register `_size`.
  std::string measure;
};

/// Throws an Error for an instruction that reaches memory through a handle, such as a texture.
std::vector<Access> findAccesses(const ptx::Module& module);

}  // namespace gpu_reduce::capture
