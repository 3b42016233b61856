// Compiles the host's part of a program to an object file.

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <llvm/Support/TargetSelect.h>

#include "languages/cxx/lowering.h"
#include "languages/cxx/worker/diagnostics.h"
#include "languages/cxx/worker/frontend.h"
#include "support/error.h"
#include "support/files.h"

namespace gpu_reduce::cxx {

bool answer(const CompileHost& request, Frontend& frontend) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();

  using Fill = clang::LangOptions::TrivialAutoVarInitKind;
  const auto invocation = frontend.invocationFor(request.unit);
  invocation->getLangOpts().setTrivialAutoVarInit(request.zeroesLocals ? Fill::Zero
                                                                       : Fill::Pattern);
  invocation->getDiagnosticOpts().Warnings = request.warnings;
  writeFile(invocation->getCodeGenOpts().CudaGpuBinaryFileName = request.output + ".name",
            request.name + '\0');
  // Thrust binds references to null on purpose.
  writeFile(invocation->getLangOpts().NoSanitizeFiles.emplace_back(request.output + ".exempt"),
            "src:*/thrust/*\nsrc:*/cub/*\nsrc:*/cuda/std/*\nsrc:*/cuda/__*\n");
  invocation->getFrontendOpts().ProgramAction = clang::frontend::EmitObj;
  invocation->getFrontendOpts().OutputFile = request.output;

  clang::EmitObjAction action;
  FirstError diagnostics;
  if (!Frontend::run(invocation, action, diagnostics))
    throw Error("{}", diagnostics.message);
  return true;
}

}  // namespace gpu_reduce::cxx
