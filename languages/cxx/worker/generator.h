// Generates a unit's IR for the device, and shows each function beside its declaration before the
// syntax tree goes.
#pragma once

#include <clang/CodeGen/CodeGenAction.h>

#include "languages/cxx/worker/faulty_functions.h"

namespace llvm {
class Function;
}

namespace gpu_reduce::cxx {

class Generator : public clang::EmitLLVMOnlyAction {
 public:
  using EmitLLVMOnlyAction::EmitLLVMOnlyAction;

  FaultyFunctions diagnostics;

 private:
  virtual void note(const llvm::Function& code, const clang::FunctionDecl& function) = 0;

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) final;
  void EndSourceFileAction() final;
};

}  // namespace gpu_reduce::cxx
