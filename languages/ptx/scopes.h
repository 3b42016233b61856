// What the names mean at one point of a module, while it is being parsed.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string_view>
#include <vector>

#include "languages/ptx/syntax.h"

namespace gpu_reduce::ptx {

class Scopes {
 public:
  explicit Scopes(Module& module) : module_(module), scopes_(1) {}

  size_t depth() const { return scopes_.size(); }

  /// Opens a scope in the given function, or the scope of its parameters.
  void open(uint32_t function);
  /// Resolves the uses of the scope's labels, which may come before their definitions.
  void close();

  /// Adds a variable to the module and to the innermost scope; returns its index.
  uint32_t declare(Variable variable);
  /// Returns the index of the function, which an earlier prototype may have declared.
  uint32_t declareFunction(std::string_view name);
  uint32_t declareLabel(Label label);

  /// Gives a declared `.reg` variable its place in Function::registers, used or not.
  uint32_t registerOf(uint32_t variable);

  const Variable& variable(uint32_t index) const { return module_.variables[index]; }

  /// The operand that a name stands for. Special if it is not declared, or is a label.
  Operand lookUp(std::string_view name);

 private:
  struct Meaning {
    Operand::Kind kind;
    uint32_t index;
  };

  struct Scope {
    llvm::DenseMap<llvm::StringRef, Meaning> names{};
    llvm::DenseMap<llvm::StringRef, uint32_t> families{};  ///< %r of %r<16>, to its variable.
    llvm::DenseMap<llvm::StringRef, uint32_t> labels{};
    size_t firstInstruction = 0, firstLabel = 0;
  };

  Function& function() { return module_.functions[function_]; }
  std::optional<uint32_t> familyOf(const Scope& scope, std::string_view name) const;
  Meaning addRegister(std::string_view name, uint32_t variable);

  Module& module_;
  uint32_t function_ = 0;
  std::vector<Scope> scopes_;
};

}  // namespace gpu_reduce::ptx
