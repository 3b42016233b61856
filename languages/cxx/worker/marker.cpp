#include "languages/cxx/worker/marker.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "languages/cxx/worker/promises.h"
#include "support/error.h"

namespace gpu_reduce::cxx {
namespace {

using llvm::StringRef;

constexpr std::string_view kNothing = "{ .reg .b32 mark; mov.b32 mark, 0; }";

/// The letter by which inline assembly asks for a register of the type.
char constraintFor(const llvm::Type* type) {
  if (type->isFloatingPointTy())
    return type->isFloatTy() ? 'f' : 'd';
  if (type->isIntegerTy(1))
    return 'b';
  return type->isIntegerTy(32) ? 'r' : 'l';
}

llvm::CallInst* callAssembly(llvm::Instruction* place, const std::string& code,
                             llvm::ArrayRef<llvm::Value*> inputs, llvm::Type* result) {
  llvm::IRBuilder<> builder(place);
  llvm::SmallVector<std::string> constraints;
  llvm::SmallVector<llvm::Type*> types;
  if (result)
    constraints.push_back({'=', constraintFor(result)});
  for (const llvm::Value* input : inputs)
    constraints.push_back({constraintFor(types.emplace_back(input->getType()))});
  auto* type = llvm::FunctionType::get(result ? result : builder.getVoidTy(), types, false);
  return builder.CreateCall(
      llvm::InlineAsm::get(type, code, llvm::join(constraints, ","), /*hasSideEffects=*/true),
      inputs);
}

/// The bits of a scalar, in 32 or 64.
llvm::Value* bitsOf(llvm::Instruction* place, llvm::Value* scalar) {
  llvm::IRBuilder<> builder(place);
  if (scalar->getType()->isPointerTy())
    return builder.CreatePtrToInt(scalar, builder.getInt64Ty());
  const unsigned width = scalar->getType()->getScalarSizeInBits();
  return builder.CreateZExt(builder.CreateBitCast(scalar, builder.getIntNTy(width)),
                            builder.getIntNTy(width <= 32 ? 32 : 64));
}

llvm::Value* scalarFrom(llvm::Instruction* place, llvm::Value* bits, llvm::Type* type) {
  llvm::IRBuilder<> builder(place);
  if (type->isPointerTy())
    return builder.CreateIntToPtr(bits, type);
  return builder.CreateBitCast(
      builder.CreateTrunc(bits, builder.getIntNTy(type->getScalarSizeInBits())), type);
}

Mark markFor(Mark::Kind kind, const Rule& rule) {
  return {kind, std::string(rule.name), std::string(rule.deed)};
}

bool mayHold(const llvm::Value* condition) {
  const auto* constant = dyn_cast<llvm::ConstantInt>(condition);
  return !constant || constant->isOne();
}

void dropUnreachable(llvm::Module& module) {
  for (const char* list : {"llvm.used", "llvm.compiler.used"})
    if (llvm::GlobalVariable* used = module.getNamedGlobal(list))
      used->eraseFromParent();
  for (bool changed = true; std::exchange(changed, false);)
    for (llvm::Function& function : llvm::make_early_inc_range(module)) {
      function.removeDeadConstantUsers();
      if (function.use_empty() && function.getCallingConv() != llvm::CallingConv::PTX_Kernel) {
        function.eraseFromParent();
        changed = true;
      }
    }
}

void linkLibdevice(llvm::Module& module, const std::string& path) {
  const auto isMissing = [](const llvm::Function& function) {
    return function.isDeclaration() && function.getName().starts_with("__nv_");
  };
  if (path.empty() || llvm::none_of(module, isMissing))
    return;
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library = getLazyIRFileModule(path, problem, module.getContext());
  if (!library)
    throw Error("cannot read {}: {}", path, problem.getMessage().str());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded);
}

/// The toolkit's wrappers count on this for constant operands, and it gives them the user's lines.
void inlineWrappers(llvm::Function& function) {
  constexpr size_t kMostCalls = 1 << 20;  // Against recursion.
  llvm::SmallVector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<llvm::CallBase>(&instruction))
      calls.push_back(call);
  for (size_t i = 0; i < std::min(calls.size(), kMostCalls); ++i) {
    const llvm::Function* callee = calls[i]->getCalledFunction();
    if (!callee || callee == &function || callee->isDeclaration() ||
        !callee->hasFnAttribute(llvm::Attribute::AlwaysInline))
      continue;
    llvm::InlineFunctionInfo inlined;
    InlineFunction(*calls[i], inlined, /*MergeAttributes=*/false, nullptr,
                   /*InsertLifetime=*/false);
    calls.append(inlined.InlinedCallSites);
  }
}

/// LLVM would put all locals in one array, where one can overrun into another unseen.
void giveOwnVariable(llvm::AllocaInst& local) {
  const std::optional<llvm::TypeSize> size = local.getAllocationSize(local.getDataLayout());
  if (!size || !local.isStaticAlloca() || local.getAddressSpace() != 0)
    return;
  StringRef name = local.getName().take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  if (name.empty() || !llvm::isAlpha(name.front()))
    name = "local";
  const std::string code = fmt::format(
      "{{ .local .align {0} .b8 {1}[{2}]; mov.u64 $0, {1}; cvta.local.u64 $0, $0; }}",
      local.getAlign().value(), name.str(), std::max<uint64_t>(size->getFixedValue(), 1));
  local.replaceAllUsesWith(callAssembly(&local, code, {}, local.getType()));
  local.eraseFromParent();
}

/// Without a rounding mode, the interpreter knows that a compiler may fuse the operation.
void leaveRoundingOpen(llvm::Instruction& operation) {
  llvm::Type* type = operation.getType();
  if (!type->isFloatTy() && !type->isDoubleTy())
    return;
  const auto compute = [&](StringRef opcode, llvm::Value* left, llvm::Value* right) {
    const std::string code =
        fmt::format("{}.f{} $0, $1, $2;", opcode.str(), type->getScalarSizeInBits());
    return callAssembly(&operation, code, {left, right}, type);
  };
  const auto* intrinsic = dyn_cast<llvm::IntrinsicInst>(&operation);
  const StringRef opcode = operation.getOpcodeName();
  llvm::Value* result = nullptr;
  if (intrinsic && intrinsic->getIntrinsicID() == llvm::Intrinsic::fmuladd)
    result = compute("add", compute("mul", operation.getOperand(0), operation.getOperand(1)),
                     operation.getOperand(2));
  else if ((opcode == "fmul" || opcode == "fadd" || opcode == "fsub") &&
           operation.hasAllowContract())
    result = compute(opcode.drop_front(), operation.getOperand(0), operation.getOperand(1));
  if (result) {
    operation.replaceAllUsesWith(result);
    operation.eraseFromParent();
  }
}

void dropPromises(llvm::Function& function) {
  llvm::AttributeMask promises;
  for (const auto kind :
       {llvm::Attribute::Range, llvm::Attribute::NonNull, llvm::Attribute::NoFPClass,
        llvm::Attribute::NoAlias, llvm::Attribute::NoUndef})
    promises.addAttribute(kind);
  function.removeRetAttrs(promises);
  for (llvm::Argument& parameter : function.args())
    parameter.removeAttrs(promises);
}

std::unique_ptr<llvm::TargetMachine> machineFor(const std::string& architecture) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string problem;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, problem)
          ->createTargetMachine(triple, architecture, "+ptx90", {}, std::nullopt, std::nullopt,
                                llvm::CodeGenOptLevel::None));
}

void keepFirstError(const llvm::DiagnosticInfo* diagnostic, void* message) {
  auto& text = *static_cast<std::string*>(message);
  if (diagnostic->getSeverity() != llvm::DS_Error || !text.empty())
    return;
  llvm::raw_string_ostream stream(text);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

}  // namespace

Marker::Marker(llvm::Module& module) : module_(module) { dropUnreachable(module); }

bool Marker::isScalar(const llvm::Type* type) {
  return type->isPointerTy() ||
         ((type->isIntegerTy() || type->isFloatingPointTy()) && type->getScalarSizeInBits() <= 64);
}

llvm::CallInst* Marker::plant(llvm::Instruction* place, std::string_view code, Mark mark,
                              llvm::Value* input, llvm::Type* result) {
  const std::string line = fmt::format("{} {}{}", code, Mark::kComment, lowered_.marks.size());
  lowered_.marks.push_back(std::move(mark));
  return callAssembly(place, line, llvm::ArrayRef(&input, input ? 1 : 0), result);
}

void Marker::check(llvm::Instruction* place, llvm::Value* broken, const Rule& rule) {
  if (mayHold(broken))
    plant(place, "@$0 trap;", markFor(Mark::Kind::Check, rule), broken);
}

void Marker::checkUnlessUnset(llvm::Instruction* place, llvm::Value* broken, const Rule& rule) {
  if (mayHold(broken))
    plant(place, "check $0;", markFor(Mark::Kind::Check, rule), broken);
}

void Marker::checkInitialised(llvm::Instruction* place, llvm::Value* scalar, const Rule& rule) {
  llvm::Value* bits = bitsOf(place, scalar);
  plant(place,
        fmt::format("{{ .reg .pred mark; setp.ne.b{} mark, $0, $0; @mark trap; }}",
                    bits->getType()->getIntegerBitWidth()),
        markFor(Mark::Kind::Check, rule), bits);
}

void Marker::tolerate(llvm::Instruction* place, llvm::Value* condition, const Rule& rule) {
  if (mayHold(condition))
    plant(place, "tolerate $0;", markFor(Mark::Kind::Risk, rule), condition);
}

void Marker::tolerateUnset(llvm::Instruction* place, llvm::Value* scalar, const Rule& rule) {
  plant(place, "tolerate.unset $0;", markFor(Mark::Kind::Risk, rule), bitsOf(place, scalar));
}

llvm::Value* Marker::unset(llvm::Instruction* place, llvm::Type* type, const Rule& rule) {
  llvm::Value* bits =
      plant(place, "{ .reg .b64 mark; mov.b64 $0, mark; }", markFor(Mark::Kind::Poison, rule),
            nullptr, llvm::Type::getInt64Ty(place->getContext()));
  return scalarFrom(place, bits, type);
}

llvm::Value* Marker::poison(llvm::Instruction* place, llvm::Type* type, const Rule& rule) {
  llvm::Value* bits = plant(place, "poison $0;", markFor(Mark::Kind::Poison, rule), nullptr,
                            llvm::Type::getInt64Ty(place->getContext()));
  return scalarFrom(place, bits, type);
}

llvm::Value* Marker::spread(llvm::Instruction* place, llvm::Value* result, llvm::Value* operand) {
  llvm::Value* bits = bitsOf(place, result);
  return scalarFrom(
      place,
      callAssembly(place, "spread $0, $1, $2;", {bits, bitsOf(place, operand)}, bits->getType()),
      result->getType());
}

llvm::Value* Marker::freeze(llvm::Instruction* place, llvm::Value* scalar) {
  llvm::Value* bits = bitsOf(place, scalar);
  return scalarFrom(place, callAssembly(place, "freeze $0, $1;", bits, bits->getType()),
                    scalar->getType());
}

llvm::Value* Marker::opaque(llvm::Instruction* place, llvm::Value* scalar) {
  llvm::Value* bits = bitsOf(place, scalar);
  const std::string code = fmt::format("mov.b{} $0, $1;", bits->getType()->getIntegerBitWidth());
  return scalarFrom(place, callAssembly(place, code, bits, bits->getType()), scalar->getType());
}

void Marker::announce(llvm::Instruction* place, Mark mark) {
  plant(place, kNothing, std::move(mark));
}

void Marker::accessed(llvm::Instruction* place, llvm::Value* pointer, Mark mark) {
  llvm::IRBuilder<> builder(place);
  plant(place, "{ .reg .b64 mark; mov.b64 mark, $0; }", std::move(mark),
        bitsOf(place, builder.CreateAddrSpaceCast(pointer, builder.getPtrTy())));
}

void Marker::reached(llvm::Instruction* place, size_t site) {
  plant(place, kNothing, {.kind = Mark::Kind::Reached, .site = site});
}

void Marker::computed(llvm::Instruction* place, llvm::Value* value, size_t site) {
  if (!isScalar(value->getType()) || value->getType()->isPointerTy())
    return reached(place, site);
  llvm::Value* bits = bitsOf(place, value);
  plant(place,
        fmt::format("{{ .reg .b{0} mark; mov.b{0} mark, $0; }}",
                    bits->getType()->getIntegerBitWidth()),
        {.kind = Mark::Kind::Value, .site = site}, bits);
}

void Marker::decided(llvm::BranchInst* branch, unsigned successor, bool holds, size_t site) {
  plant(branch, fmt::format("{{ .reg .b32 mark; @{}$0 mov.b32 mark, 0; }}", successor ? "!" : ""),
        {.kind = holds ? Mark::Kind::True : Mark::Kind::False, .site = site},
        branch->getCondition());
}

void Marker::doubt(const llvm::Instruction& place, std::string rule, std::string_view what,
                   bool isRisk) {
  if (std::ranges::count(lowered_.doubts, rule, &Doubt::rule) > 0)
    return;
  const llvm::DILocation* location = place.getDebugLoc();
  const std::string file = location ? fs::path(location->getFilename().str()).filename() : "";
  lowered_.doubts.push_back(
      {std::move(rule), fmt::format("{}:{}: {}", file, location ? location->getLine() : 0, what),
       isRisk});
}

void Marker::examineAssembly(const llvm::Function& function) {
  static const llvm::Regex kStateful(
      "(^|[^a-z_.])(activemask|atom|bar|barrier|cp|elect|fence|match|mbarrier|membar|red|redux|shfl"
      "|st|stmatrix|vote|wgmma)[. ]|%(clock|globaltimer|smid|warpid)");
  static const llvm::Regex kTouchesMemory(
      "(^|[^a-z_.])(atom|bar|barrier|fence|ld|membar|red|st)[. ]");
  static const llvm::Regex kReadsConstants("ld[a-z.]*\\.(nc|const|param)");

  for (const llvm::Instruction& instruction : instructions(function)) {
    const auto* call = dyn_cast<llvm::CallInst>(&instruction);
    if (!call || !call->isInlineAsm())
      continue;
    const auto& assembly = *cast<llvm::InlineAsm>(call->getCalledOperand());
    const StringRef code = assembly.getAsmString();
    llvm::SmallVector<StringRef> groups;
    if (!assembly.hasSideEffects() && kStateful.match(code, &groups)) {
      const std::string what = (groups[2].empty() ? groups[3] : groups[2]).str();
      doubt(instruction, "volatile " + what,
            fmt::format("inline assembly with `{}` is not volatile, so a compiler may move, merge "
                        "or drop it",
                        what));
    }
    if (!assembly.getConstraintString().contains("~{memory}") &&
        kTouchesMemory.match(code, &groups) && !kReadsConstants.match(code))
      doubt(instruction, "clobber " + groups[2].str(),
            fmt::format("inline assembly with `{}` has no \"memory\" clobber, so a compiler may "
                        "move loads and stores past it",
                        groups[2].str()));
  }
}

void Marker::prepare(llvm::Instruction& instruction) {
  const auto* intrinsic = dyn_cast<llvm::IntrinsicInst>(&instruction);
  const StringRef callee = intrinsic ? intrinsic->getCalledFunction()->getName() : "";
  if (callee.starts_with("llvm.nvvm.barrier.cta.") && callee.contains(".aligned.all"))
    plant(&instruction, kNothing, {Mark::Kind::Barrier});
  else if (instruction.isLifetimeStartOrEnd())
    instruction.eraseFromParent();
  else if (auto* local = dyn_cast<llvm::AllocaInst>(&instruction))
    giveOwnVariable(*local);
  else
    leaveRoundingOpen(instruction);
}

Lowered Marker::finish(const std::string& architecture, const std::string& libdevice) {
  std::string problem;
  module_.getContext().setDiagnosticHandlerCallBack(keepFirstError, &problem);
  const std::unique_ptr<llvm::TargetMachine> machine = machineFor(architecture);
  module_.setTargetTriple(machine->getTargetTriple());
  module_.setDataLayout(machine->createDataLayout());

  linkLibdevice(module_, libdevice);
  for (llvm::Function& function : module_)
    inlineWrappers(function);
  dropUnreachable(module_);
  markPromises(*this, module_);
  // They have been checked, and the back end must not count on them.
  for (llvm::Function& function : module_)
    if (!function.isDeclaration())
      dropPromises(function);
  for (llvm::Function& function : module_)
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(instructions(function)))
      prepare(instruction);

  llvm::SmallString<0> ptx;
  llvm::raw_svector_ostream stream(ptx);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::AssemblyFile);
  passes.run(module_);
  if (!problem.empty())
    throw Error("{}", problem);
  lowered_.ptx = ptx.str();
  return std::move(lowered_);
}

std::vector<size_t> lineStarts(std::string_view text) {
  std::vector<size_t> starts{0};
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\n')
      starts.push_back(i + 1);
  return starts;
}

}  // namespace gpu_reduce::cxx
