#include "languages/cxx/worker/users_macros.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/format.h>

namespace gpu_reduce::cxx {
namespace {

using llvm::StringRef;

constexpr StringRef kOfClang[] = {"__CUDA__", "__clang__", "__clang_major__", "__clang_minor__",
                                  "__llvm__"};

bool isOfNvcc(StringRef name) {
  return name.starts_with("__NVCC") || name.starts_with("__CUDACC_") ||
         name.starts_with("__CUDA_API_VER") || name == "__CUDA_ARCH_LIST__";
}

class Disguise : public clang::PPCallbacks {
 public:
  explicit Disguise(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {
    for (const auto& [definition, undefines] : preprocessor.getPreprocessorOpts().Macros)
      if (const StringRef name = StringRef(definition).split('=').first; isOfNvcc(name))
        ofNvcc_.push_back(name);
  }

  void FileChanged(clang::SourceLocation place, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) override {
    const bool isUsers = !clang::SrcMgr::isSystem(kind);
    for (const StringRef name : ofNvcc_)
      show(name, isUsers, place);
    for (const StringRef name : kOfClang)
      show(name, !isUsers, place);
    copy("__GNUC__", isUsers ? "__GPU_REDUCE_GCC_MAJOR" : "__GPU_REDUCE_CLANGS_GCC_MAJOR", place);
  }

 private:
  void show(StringRef name, bool shown, clang::SourceLocation place) {
    clang::IdentifierInfo* macro = preprocessor_.getIdentifierInfo(name);
    clang::MacroDirective* history = preprocessor_.getLocalMacroDirectiveHistory(macro);
    if (!history || history->isDefined() == shown)
      return;
    if (!shown)
      preprocessor_.appendMacroDirective(
          macro,
          std::construct_at(
              preprocessor_.getPreprocessorAllocator().Allocate<clang::UndefMacroDirective>(),
              place));
    else if (clang::MacroInfo* definition = history->getMacroInfo())
      preprocessor_.appendDefMacroDirective(macro, definition, place);
  }

  void copy(StringRef name, StringRef from, clang::SourceLocation place) {
    clang::IdentifierInfo* macro = preprocessor_.getIdentifierInfo(name);
    const clang::MacroInfo *present = preprocessor_.getMacroInfo(macro),
                           *wanted =
                               preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(from));
    if (!present || !wanted || present->isIdenticalTo(*wanted, preprocessor_, false))
      return;
    clang::MacroInfo* definition = preprocessor_.AllocateMacroInfo(wanted->getDefinitionLoc());
    definition->setDefinitionEndLoc(wanted->getDefinitionEndLoc());
    definition->setTokens(wanted->tokens(), preprocessor_.getPreprocessorAllocator());
    preprocessor_.appendDefMacroDirective(macro, definition, place);
  }

  clang::Preprocessor& preprocessor_;
  std::vector<StringRef> ofNvcc_;
};

/// The one hook that sees the preprocessor of any action.
struct DisguiseHook : clang::DependencyCollector {
  void attachToPreprocessor(clang::Preprocessor& preprocessor) override {
    preprocessor.addPPCallbacks(std::make_unique<Disguise>(preprocessor));
  }
  void attachToASTReader(clang::ASTReader& /*reader*/) override {}
};

}  // namespace

void deferUsersMacros(clang::PreprocessorOptions& options) {
  constexpr const char* kFile = "/command-line-macros.h";
  std::string text;
  std::erase_if(options.Macros, [&](const std::pair<std::string, bool>& macro) {
    const auto [name, value] = StringRef(macro.first).split('=');
    if (name.starts_with("_") || name.starts_with("CUDA_") || name == "NDEBUG")
      return false;
    text += macro.second ? fmt::format("#undef {}\n", name.str())
                         : fmt::format("#define {} {}\n", name.str(),
                                       name == macro.first ? "1" : value.str());
    return true;
  });
  if (text.empty())
    return;
  options.addRemappedFile(kFile, llvm::MemoryBuffer::getMemBufferCopy(text, kFile).release());
  const auto ours = llvm::find(options.Includes, "nvcc_extensions.cuh");
  options.Includes.insert(ours == options.Includes.end() ? options.Includes.begin() : ours + 1,
                          kFile);
}

void poseAsNvcc(clang::CompilerInstance& compiler) {
  if (llvm::is_contained(llvm::make_first_range(compiler.getPreprocessorOpts().Macros), "__NVCC__"))
    compiler.addDependencyCollector(std::make_shared<DisguiseHook>());
}

}  // namespace gpu_reduce::cxx
