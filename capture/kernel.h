// One kernel of an application, cut out of its module.
#pragma once

#include <memory>

#include "languages/ptx/syntax.h"
#include "reducer/case.h"

namespace gpu_reduce::capture {

struct Kernel {
  /// Keeps only what the kernel refers to. Throws an Error if no case can hold it.
  Kernel(Blob ptx, const std::string& name);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  const ptx::Variable& parameter(size_t position) const {
    return module.variables[function.parameters[position]];
  }

  /// Those that hold data, and not the addresses of functions.
  std::vector<std::string> variables() const;

  const ptx::Module module;
  const ptx::Function& function;
};

}  // namespace gpu_reduce::capture
