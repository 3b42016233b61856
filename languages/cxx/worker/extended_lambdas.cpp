// Lays out `[=] __host__ __device__` lambdas as nvcc does, so that a kernel's recorded parameters
// fit our build of it. nvcc wraps such a lambda of a host function in a struct that ends with a
// pointer.
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/MultiplexExternalSemaSource.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

namespace gpu_reduce::cxx {
namespace {

template <typename Attribute>
bool isMarked(const clang::Decl& function) {
  const auto* attribute = function.getAttr<Attribute>();
  return attribute && !attribute->isImplicit();
}

bool isExtendedForBoth(const clang::RecordDecl& record) {
  if (!record.isLambda())
    return false;
  const clang::CXXMethodDecl& call = *cast<clang::CXXRecordDecl>(record).getLambdaCallOperator();
  for (const clang::DeclContext* around = record.getParent(); around; around = around->getParent())
    if (const auto* function = dyn_cast<clang::FunctionDecl>(around);
        function &&
        (function->hasAttr<clang::CUDAGlobalAttr>() ||
         (isMarked<clang::CUDADeviceAttr>(*function) && !isMarked<clang::CUDAHostAttr>(*function))))
      return false;
  return isMarked<clang::CUDAHostAttr>(call) && isMarked<clang::CUDADeviceAttr>(call);
}

struct ClosureLayouts : clang::ExternalSemaSource {
  using Bases = llvm::DenseMap<const clang::CXXRecordDecl*, clang::CharUnits>;

  /// In bits.
  bool layoutRecordType(const clang::RecordDecl* record, uint64_t& size, uint64_t& alignment,
                        llvm::DenseMap<const clang::FieldDecl*, uint64_t>& offsets, Bases&,
                        Bases&) override {
    constexpr uint64_t kPointer = 64;
    if (!isExtendedForBoth(*record))
      return false;
    size = 0;
    alignment = kPointer;
    for (const clang::FieldDecl* field : record->fields()) {
      const clang::TypeInfo type = record->getASTContext().getTypeInfo(field->getType());
      offsets[field] = llvm::alignTo(size, type.Align);
      size = offsets[field] + type.Width;
      alignment = std::max<uint64_t>(alignment, type.Align);
    }
    size = llvm::alignTo(llvm::alignTo(size, kPointer) + kPointer, alignment);
    return true;
  }
};

struct ClosureConsumer : clang::SemaConsumer {
  /// Any earlier, and Clang would expect the source to declare its built-in functions.
  void InitializeSema(clang::Sema& sema) override {
    clang::ASTContext& context = sema.getASTContext();
    llvm::IntrusiveRefCntPtr<clang::ExternalSemaSource> source = new ClosureLayouts;
    if (auto* preamble = cast_or_null<clang::ExternalSemaSource>(context.getExternalSource()))
      source = llvm::makeIntrusiveRefCnt<clang::MultiplexExternalSemaSource>(preamble, source);
    context.setExternalSource(source);
  }
};

/// As a plug-in, it joins every action.
struct ExtendedLambdas : clang::PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  /// False leaves it out.
  bool ParseArgs(const clang::CompilerInstance& compiler,
                 const std::vector<std::string>&) override {
    return llvm::is_contained(llvm::make_first_range(compiler.getPreprocessorOpts().Macros),
                              "__CUDACC_EXTENDED_LAMBDA__");
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    return std::make_unique<ClosureConsumer>();
  }
};

const clang::FrontendPluginRegistry::Add<ExtendedLambdas> kExtendedLambdas("extended-lambdas", "");

}  // namespace
}  // namespace gpu_reduce::cxx
