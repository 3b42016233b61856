// Answers Slice: has Clang instantiate and lower the unit, flattens the kernel, and writes it as C.
#include "languages/cxx/slice.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Frontend/CompilerInstance.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "languages/cxx/worker/call_graph.h"
#include "languages/cxx/worker/frontend.h"
#include "languages/cxx/worker/generator.h"
#include "languages/cxx/worker/slice/control.h"
#include "languages/cxx/worker/slice/flatten.h"
#include "support/error.h"

namespace gpu_reduce::cxx::slice {
namespace {

std::optional<CType> cTypeOf(clang::QualType given, const clang::ASTContext& context) {
  const clang::Type& type = *given.getCanonicalType();
  if (type.isPointerType()) {
    const std::optional<CType> pointee = cTypeOf(type.getPointeeType(), context);
    return pointee ? std::optional(pointee->pointer()) : std::nullopt;
  }
  if (type.isVoidType() || type.isBooleanType())
    return CType{type.isVoidType() ? CType::Kind::Void : CType::Kind::Bool};
  const bool isFloat = type.isSpecificBuiltinType(clang::BuiltinType::Float) ||
                       type.isSpecificBuiltinType(clang::BuiltinType::Double);
  if (!isFloat && !(type.isBuiltinType() && type.isIntegerType()))
    return std::nullopt;
  return CType{isFloat                      ? CType::Kind::Float
               : type.isSignedIntegerType() ? CType::Kind::Signed
                                            : CType::Kind::Unsigned,
               static_cast<unsigned>(context.getTypeSize(&type))};
}

std::string spellingOf(clang::QualType given) {
  const clang::QualType type = given.getCanonicalType().getUnqualifiedType();
  if (type->isPointerType())
    return spellingOf(type->getPointeeType()) + "*";
  const std::string text = type->isBooleanType() ? "bool" : type.getAsString();
  return text == "unsigned int" ? "unsigned" : text;
}

Signature signatureOf(const clang::FunctionDecl& function) {
  const clang::ASTContext& context = function.getASTContext();
  Signature signature{function.getNameAsString(), cTypeOf(function.getReturnType(), context)};
  for (const clang::ParmVarDecl* parameter : function.parameters())
    signature.parameters.push_back(
        {cTypeOf(parameter->getType(), context), spellingOf(parameter->getType())});
  return signature;
}

/// Whether it comes from the headers that stand for those which nvcc includes by itself.
bool isPredeclared(const clang::FunctionDecl& function) {
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  for (clang::SourceLocation place = sources.getExpansionLoc(function.getLocation());
       place.isValid(); place = sources.getIncludeLoc(sources.getFileID(place)))
    if (const llvm::StringRef file = sources.getFilename(place);
        file.ends_with("__clang_cuda_runtime_wrapper.h") || file.ends_with("nvcc_extensions.cuh"))
      return true;
  return false;
}

bool isBuiltin(const clang::FunctionDecl& function, const Signature& signature) {
  return function.getIdentifier() &&
         function.getDeclContext()->getRedeclContext()->isTranslationUnit() &&
         !function.getName().starts_with("__nv") && !function.getName().starts_with("__clang") &&
         function.getName() != "vprintf" && !function.isVariadic() && isPredeclared(function) &&
         signature.result &&
         llvm::all_of(signature.parameters,
                      [](const Signature::Parameter& any) { return any.type.has_value(); });
}

/// Notes the types of kernels and built-in functions, which the IR has lost.
class Generate final : public Generator {
 public:
  using Generator::Generator;

  Signatures builtins, kernels;
  llvm::StringSet<> ofHeaders;  ///< But for those that every source has.

 private:
  void note(const llvm::Function& code, const clang::FunctionDecl& function) override {
    const llvm::StringRef symbol = code.getName();
    const Signature signature = signatureOf(function);
    if (function.hasAttr<clang::CUDAGlobalAttr>())
      kernels[symbol] = signature;
    else if (isBuiltin(function, signature))
      builtins[symbol] = signature;
    if (!getCompilerInstance().getSourceManager().isInMainFile(function.getLocation()) &&
        !isPredeclared(function))
      ofHeaders.insert(symbol);
  }
};

std::string headOf(const llvm::Function& function, Values& values) {
  const Vocabulary& words = values.vocabulary();
  std::string text = words.attribute("device") + " __noinline__ " +
                     CType::of(*function.getReturnType()).spelling();
  if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel) {
    const llvm::StringRef threads = function.getFnAttribute("nvvm.maxntid").getValueAsString(),
                          blocks = function.getFnAttribute("nvvm.minctasm").getValueAsString();
    text = words.attribute("global") + " void";
    if (!threads.empty())
      text += " " + words.attribute("launch_bounds",
                                    fmt::format("({}{}{})", threads.str(),
                                                blocks.empty() ? "" : ", ", blocks.str()));
  }
  text += " " + values.nameOf(function);
  std::vector<std::string> parameters;
  for (const llvm::Argument& parameter : function.args())
    parameters.push_back(fmt::format("{} {}{}", values.typeOf(parameter).spelling(),
                                     parameter.hasNoAliasAttr() ? "__restrict__ " : "",
                                     values.nameOf(parameter)));
  return fmt::format("{}({})", text, fmt::join(parameters, ", "));
}

std::string initialiserOf(llvm::GlobalVariable& variable, Values& values) {
  if (!variable.hasInitializer() || variable.getInitializer()->isNullValue() ||
      isa<llvm::UndefValue>(variable.getInitializer()))
    return "";
  const CType element = values.typeOf(variable).pointee();
  llvm::LLVMContext& context = variable.getContext();
  llvm::Type* type = element.kind != CType::Kind::Float || element.stars > 0
                         ? llvm::Type::getIntNTy(context, 8 * element.bytes())
                     : element.bits == 32 ? llvm::Type::getFloatTy(context)
                                          : llvm::Type::getDoubleTy(context);
  std::vector<std::string> elements;
  for (uint64_t index = 0; index < values.lengthOf(variable).value_or(1); ++index) {
    const llvm::Constant* value = ConstantFoldLoadFromConst(
        variable.getInitializer(), type, llvm::APInt(64, index * element.bytes()),
        variable.getDataLayout());
    if (!value || !isa<llvm::ConstantData>(value) || element.stars > 0)
      cannotExpress("the addresses in " + variable.getName());
    elements.push_back(literal(*value, element).text);
  }
  return fmt::format(" = {{{}}}", fmt::join(elements, ", "));
}

std::string definitionOf(llvm::GlobalVariable& variable, Values& values) {
  constexpr unsigned kShared = 3, kConstant = 4;
  const unsigned space = variable.getAddressSpace();
  if (variable.isDeclaration() && space != kShared)
    cannotExpress(variable.getName() + ", which another unit defines");
  const char* storage = space == kShared ? "shared" : space == kConstant ? "constant" : "device";
  return fmt::format("{}{} {}{};\n", variable.isDeclaration() ? "extern " : "",
                     values.vocabulary().attribute(storage),
                     declaratorOf(variable, variable.getAlign().valueOrOne(), values),
                     initialiserOf(variable, values));
}

void write(llvm::Function& kernel, Values values, Sliced& sliced) {
  values.nameOf(kernel);
  std::string prototypes, functions;
  for (size_t next = 0; next < values.globals().size(); ++next) {
    llvm::GlobalValue* global =
        kernel.getParent()->getNamedValue(values.globals()[next]->getName());
    if (auto* variable = dyn_cast<llvm::GlobalVariable>(global)) {
      sliced.text += definitionOf(*variable, values);
      sliced.variables[variable->getName().str()] = values.nameOf(*variable);
      continue;
    }
    auto& function = llvm::cast<llvm::Function>(*global);
    const std::string head = headOf(function, values);
    functions.insert(0, head + " {\n" + bodyOf(function, values) + "}\n");
    // Functions stand in the reverse of the order in which they were met.
    if (llvm::any_of(function.users(), [&](const llvm::User* user) {
          return llvm::cast<llvm::Instruction>(user)->getFunction() != &kernel;
        }))
      prototypes += head + ";\n";
  }
  sliced.text += prototypes + functions;

  for (auto [parameter, value] : llvm::zip(sliced.parameters, kernel.args())) {
    const CType type = values.typeOf(value);
    const char kind = type.isSigned()                                      ? 'i'
                      : type.stars == 0 && type.kind == CType::Kind::Float ? 'f'
                                                                           : 'u';
    parameter.type = elementNamed(kind + std::to_string(8 * type.bytes())).value_or(Element::U8);
  }
}

Sliced sliceOf(llvm::Function& flat, Generate& generated, Vocabulary& vocabulary) {
  Sliced sliced;
  llvm::Function& kernel = splitParameters(flat, sliced.parameters);
  Signature& signature = generated.builtins[kernel.getName()];
  for (const Sliced::Parameter& parameter : sliced.parameters)
    signature.parameters.push_back(
        parameter.kind == Sliced::Parameter::Kind::Whole
            ? generated.kernels[kernel.getName()].parameters.at(parameter.argument)
            : Signature::Parameter());
  write(kernel, Values(generated.builtins, vocabulary), sliced);
  return sliced;
}

/// Each in a namespace of its own. A kernel that C cannot express is left out.
Sliced sliceOfAll(llvm::ArrayRef<llvm::Function*> kernels, Generate& generated,
                  Vocabulary& vocabulary) {
  Sliced all;
  std::string trouble;
  for (const auto& [index, flat] : llvm::enumerate(kernels))
    try {
      all.text += fmt::format("namespace k{} {{\n{}}}\n", index,
                              sliceOf(*flat, generated, vocabulary).text);
    } catch (const Error& error) {
      trouble = error.what();
    }
  if (all.text.empty())
    throw Error("{}", trouble);
  return all;
}

}  // namespace
}  // namespace gpu_reduce::cxx::slice

namespace gpu_reduce::cxx {

Sliced answer(const Slice& request, Frontend& frontend) {
  const auto invocation = frontend.invocationFor(request.unit);
  clang::CodeGenOptions& options = invocation->getCodeGenOpts();
  // No pass runs. Without a level, Clang would keep every function apart.
  options.OptimizationLevel = 1;
  options.setInlining(clang::CodeGenOptions::NormalInlining);
  options.DisableLLVMPasses = options.DisableLifetimeMarkers = options.UnrollLoops = true;
  options.DiscardValueNames = options.VerifyModule = options.ClearASTBeforeBackend = false;
  invocation->getLangOpts().MathErrno = false;
  invocation->getFrontendOpts().ProgramAction = clang::frontend::EmitLLVMOnly;

  llvm::LLVMContext context;
  slice::Generate generate(&context);
  const bool compiled = Frontend::run(invocation, generate, generate.diagnostics);
  const std::unique_ptr<llvm::Module> module = generate.takeModule();
  std::vector<llvm::Function*> kernels;
  if (compiled && module)
    for (llvm::Function& function : *module)
      if (generate.kernels.contains(function.getName()) && !function.isDeclaration() &&
          (request.kernel.empty() || function.getName() == request.kernel))
        kernels.push_back(&function);
  if (kernels.empty())
    throw Error("the built-in Clang compiles no such kernel: {}{}", generate.diagnostics.message,
                generate.diagnostics.firstExcused);

  const bool hasLibraryCode =
      llvm::any_of(reachedFrom(kernels), [&](const llvm::Function* function) {
        return generate.ofHeaders.contains(function->getName());
      });
  slice::flatten(kernels, generate.builtins, request.unrolls);
  slice::Vocabulary vocabulary(!llvm::is_contained(request.unit.flags, "-nocudainc"));
  Sliced sliced = kernels.size() == 1 ? slice::sliceOf(*kernels[0], generate, vocabulary)
                                      : slice::sliceOfAll(kernels, generate, vocabulary);
  sliced.text.insert(0, vocabulary.includes());
  sliced.hasLibraryCode = hasLibraryCode;
  return sliced;
}

}  // namespace gpu_reduce::cxx
