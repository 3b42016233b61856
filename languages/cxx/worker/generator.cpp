#include "languages/cxx/worker/generator.h"

#include <clang/AST/Decl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/IR/Module.h>

namespace gpu_reduce::cxx {

std::unique_ptr<clang::ASTConsumer> Generator::CreateASTConsumer(clang::CompilerInstance& compiler,
                                                                 llvm::StringRef file) {
  std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
  consumers.push_back(diagnostics.makeRemover(compiler));
  consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(compiler, file));
  return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
}

void Generator::EndSourceFileAction() {
  if (getCompilerInstance().hasASTConsumer() && getCodeGenerator()->GetModule())
    for (const llvm::Function& code : *getCodeGenerator()->GetModule())
      if (const auto* function = dyn_cast_or_null<clang::FunctionDecl>(
              getCodeGenerator()->GetDeclForMangledName(code.getName())))
        note(code, *function);
  EmitLLVMOnlyAction::EndSourceFileAction();
}

}  // namespace gpu_reduce::cxx
