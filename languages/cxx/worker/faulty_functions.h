// Lets a unit compile for the device although Clang refuses some of its functions. Those lose their
// bodies, so they matter only if the kernel calls them.
#pragma once

#include <clang/AST/ASTConsumer.h>

#include "languages/cxx/worker/diagnostics.h"

namespace clang {
class CompilerInstance;
class FunctionDecl;
}  // namespace clang

namespace gpu_reduce::cxx {

class FaultyFunctions final : public FirstError {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override;

  /// It must see each declaration before the code generator does.
  std::unique_ptr<clang::ASTConsumer> makeRemover(clang::CompilerInstance& compiler);

  /// The first of the errors that were let pass.
  std::string firstExcused;

 private:
  class Remover;

  clang::CompilerInstance* compiler_ = nullptr;
  std::vector<clang::FunctionDecl*> faulty_;
};

}  // namespace gpu_reduce::cxx
