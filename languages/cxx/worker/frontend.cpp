#include "languages/cxx/worker/frontend.h"

#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Format/Format.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

#include "languages/cxx/worker/users_macros.h"
#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce::cxx {
namespace {

fs::path resourceFolder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path().parent_path() /
         "lib/gpu-reduce/clang";
}

std::shared_ptr<clang::CompilerInvocation> runDriver(const std::vector<std::string>& flags) {
  const std::string resources = "-resource-dir=" + resourceFolder().string();
  // The driver looks for GCC's headers beside the place where it is told that it lives.
  std::vector<const char*> words{"/usr/bin/clang", resources.c_str()};
  for (const std::string& flag : flags)
    words.push_back(flag.c_str());
  words.push_back("input");

  std::shared_ptr invocation = clang::createInvocation(words);
  if (!invocation)
    throw Error("the built-in Clang does not take the flags {}", joinCommandLine(flags));
  invocation->getFrontendOpts().DisableFree = false;
  invocation->getCodeGenOpts().DisableFree = false;
  invocation->getDiagnosticOpts().ShowCarets = false;
  invocation->getDiagnosticOpts().ErrorLimit = 0;
  invocation->getLangOpts().SpellChecking = false;
  std::vector<std::string>& forced = invocation->getPreprocessorOpts().Includes;
  if (!forced.empty() && forced[0] == "__clang_cuda_runtime_wrapper.h")
    forced.insert(forced.begin() + 1, "nvcc_extensions.cuh");
  return invocation;
}

/// At the end of each unit Clang would load all that these lists name, only to look for diagnostics
/// of system headers. For CUDA that is most of the time that a small source takes.
class Forgetful final : public clang::SemaConsumer {
 public:
  void InitializeSema(clang::Sema& sema) override { sema_ = &sema; }

  void HandleTranslationUnit(clang::ASTContext& /*context*/) override {
    sema_->DeclsToCheckForDeferredDiags.clear();
    sema_->UndefinedButUsed.clear();
    auto& unused = sema_->UnusedFileScopedDecls;
    unused.erase(unused.begin(nullptr, /*LocalOnly=*/true), unused.end());
  }

 private:
  clang::Sema* sema_ = nullptr;
};

class WritePreamble final : public clang::GeneratePCHAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<Forgetful>());
    consumers.push_back(GeneratePCHAction::CreateASTConsumer(compiler, file));
    return consumers.back() ? std::make_unique<clang::MultiplexConsumer>(std::move(consumers))
                            : nullptr;
  }
};

}  // namespace

std::shared_ptr<clang::CompilerInvocation> Frontend::invocationFor(const Unit& unit) {
  auto& known = invocations_[unit.flags];
  if (!known)
    known = runDriver(unit.flags);
  auto invocation = std::make_shared<clang::CompilerInvocation>(*known);

  auto& inputs = invocation->getFrontendOpts().Inputs;
  inputs = {clang::FrontendInputFile(unit.files.front().path, inputs.front().getKind())};
  clang::PreprocessorOptions& preprocessor = invocation->getPreprocessorOpts();
  for (const File& file : unit.files)
    preprocessor.addRemappedFile(file.path,
                                 llvm::MemoryBuffer::getMemBuffer(file.text, file.path).release());
  if (invocation->getLangOpts().CUDA)
    deferUsersMacros(preprocessor);
  if (!unit.preamble.empty()) {
    preprocessor.ImplicitPCHInclude = unit.preamble;
    preprocessor.DisablePCHOrModuleValidation = clang::DisableValidationForModuleKind::PCH;
    preprocessor.Includes.clear();
  }
  return invocation;
}

bool Frontend::run(std::shared_ptr<clang::CompilerInvocation> invocation,
                   clang::FrontendAction& action, clang::DiagnosticConsumer& diagnostics) {
  clang::CompilerInstance compiler(std::move(invocation));
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(&diagnostics, /*ShouldOwnClient=*/false);
  poseAsNvcc(compiler);
  return compiler.ExecuteAction(action) && !compiler.getDiagnostics().hasErrorOccurred();
}

bool answer(const Precompile& request, Frontend& frontend) {
  const auto invocation = frontend.invocationFor(request.unit);
  invocation->getFrontendOpts().ProgramAction = clang::frontend::GeneratePCH;
  invocation->getFrontendOpts().OutputFile = request.output;
  invocation->getLangOpts().PCHInstantiateTemplates = true;
  WritePreamble action;
  clang::IgnoringDiagConsumer diagnostics;
  return Frontend::run(invocation, action, diagnostics);
}

std::vector<std::string> answer(const Includes& request, Frontend& frontend) {
  struct ListFiles : clang::PreprocessOnlyAction {
    void EndSourceFileAction() override {
      const clang::SourceManager& files = getCompilerInstance().getSourceManager();
      for (auto file = files.fileinfo_begin(); file != files.fileinfo_end(); ++file)
        paths.push_back(file->first.getName().str());
    }

    std::vector<std::string> paths;
  } action;
  clang::IgnoringDiagConsumer diagnostics;
  Frontend::run(frontend.invocationFor(request.unit), action, diagnostics);
  return action.paths;
}

std::string answer(const Format& request, Frontend& /*frontend*/) {
  const std::string& text = request.file.text;
  clang::format::FormatStyle style = clang::format::getLLVMStyle();
  style.ReflowComments = clang::format::FormatStyle::RCS_Never;
  const clang::tooling::Replacements changes =
      reformat(style, text, {clang::tooling::Range(0, text.size())}, request.file.path);
  llvm::Expected<std::string> formatted = applyAllReplacements(text, changes);
  if (!formatted)
    throw Error("cannot format {}: {}", request.file.path, toString(formatted.takeError()));
  return *formatted;
}

}  // namespace gpu_reduce::cxx
