// CUDA's words. Without the toolkit's headers, Clang knows them only in their built-in spellings.
#pragma once

#include <fmt/core.h>

#include <string>

namespace gpu_reduce::cxx::slice {

class Vocabulary {
 public:
  explicit Vocabulary(bool hasToolkit) : hasToolkit_(hasToolkit) {}

  /// `__shared__`, from "shared". The arguments come with their parentheses.
  std::string attribute(std::string_view name, std::string_view arguments = "") const {
    return hasToolkit_ ? fmt::format("__{}__{}", name, arguments)
                       : fmt::format("__attribute__(({}{}))", name, arguments);
  }

  /// A call of a function of C's library.
  std::string libraryCall(std::string_view call) const {
    return fmt::format("{}{}", hasToolkit_ ? "" : "__builtin_", call);
  }

  /// `threadIdx.x` and its like.
  std::string coordinate(std::string name) {
    hasCoordinate_ = true;
    return name;
  }

  /// What the words so far need.
  std::string includes() const {
    return hasCoordinate_ && !hasToolkit_ ? "#include <__clang_cuda_builtin_vars.h>\n" : "";
  }

 private:
  bool hasToolkit_, hasCoordinate_ = false;
};

}  // namespace gpu_reduce::cxx::slice
