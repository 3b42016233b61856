#include "languages/cxx/worker/faulty_functions.h"

#include <clang/AST/DeclGroup.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/Sema.h>

namespace gpu_reduce::cxx {

class FaultyFunctions::Remover final : public clang::ASTConsumer {
 public:
  explicit Remover(FaultyFunctions& owner) : owner_(owner) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef /*group*/) override {
    removeBodies();
    return true;
  }
  void HandleInlineFunctionDefinition(clang::FunctionDecl* /*function*/) override {
    removeBodies();
  }

  void HandleTranslationUnit(clang::ASTContext& /*context*/) override {
    removeBodies();
    // Clang drops the uses of an invalid declaration without a word.
    if (owner_.message.empty() && llvm::any_of(owner_.faulty_, [](const clang::FunctionDecl* any) {
          return any->isInvalidDecl() && any->isReferenced();
        })) {
      owner_.message = owner_.firstExcused;
      ++owner_.NumErrors;
    }
  }

 private:
  void removeBodies() const {
    for (clang::FunctionDecl* function : owner_.faulty_)
      if (function->getBody() && !function->willHaveBody())
        function->setBody(nullptr);
  }

  FaultyFunctions& owner_;
};

std::unique_ptr<clang::ASTConsumer> FaultyFunctions::makeRemover(
    clang::CompilerInstance& compiler) {
  compiler_ = &compiler;
  return std::make_unique<Remover>(*this);
}

void FaultyFunctions::HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                                       const clang::Diagnostic& diagnostic) {
  const bool mayPass = level == clang::DiagnosticsEngine::Error && message.empty() && compiler_ &&
                       compiler_->hasSema();
  clang::FunctionDecl* innermost =
      mayPass ? compiler_->getSema().getCurFunctionDecl(/*AllowLambda=*/true) : nullptr;
  if (!innermost)
    return FirstError::HandleDiagnostic(level, diagnostic);
  for (clang::DeclContext* around = innermost; around; around = around->getParent())
    if (auto* function = dyn_cast<clang::FunctionDecl>(around))
      faulty_.push_back(function);
  if (firstExcused.empty())
    firstExcused = describe(diagnostic);
  compiler_->getDiagnostics().Reset(/*soft=*/true);
}

}  // namespace gpu_reduce::cxx
