#include "languages/cxx/worker/slice/flatten.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "languages/cxx/worker/slice/aggregates.h"
#include "languages/cxx/worker/slice/selects.h"

namespace gpu_reduce::cxx::slice {
namespace {

using llvm::dyn_cast;
using llvm::Instruction;
using llvm::isa;

/// What is poison where it is not needed would be undefined in C, so nothing is speculated.
constexpr const char* kSimplify =
    "sroa<modify-cfg>,early-cse,instsimplify,sccp,adce,simplifycfg<no-speculate-blocks>";

void runPasses(llvm::Module& module, const std::string& pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager cycles;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(cycles);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, cycles, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

bool isScalar(const llvm::Type* type) {
  return type->isVoidTy() || type->isIntOrPtrTy() || type->isFloatingPointTy();
}

bool staysApart(const llvm::Function& function) {
  return function.hasFnAttribute(llvm::Attribute::NoInline) && isScalar(function.getReturnType()) &&
         llvm::all_of(function.args(), [](const llvm::Argument& parameter) {
           return isScalar(parameter.getType()) && !parameter.hasPassPointeeByValueCopyAttr();
         });
}

bool isPure(const llvm::Function& function, const Signature& builtin) {
  static const llvm::Regex kHasEffect(
      "sync|shfl|ballot|^__(all|any)$|activemask|clock|^__pm|^__threadfence");
  return !function.getReturnType()->isVoidTy() && !function.getReturnType()->isPointerTy() &&
         !kHasEffect.match(builtin.name) &&
         llvm::none_of(function.args(), [](const llvm::Argument& parameter) {
           return parameter.getType()->isPointerTy();
         });
}

void chooseWhatStays(llvm::Module& module, llvm::ArrayRef<llvm::Function*> kernels,
                     const Signatures& builtins) {
  llvm::removeFromUsedLists(module, [](llvm::Constant*) { return true; });
  for (llvm::Function& function : module) {
    if (const auto builtin = builtins.find(function.getName()); builtin != builtins.end()) {
      function.deleteBody();
      function.setComdat(nullptr);
      if (isPure(function, builtin->second)) {
        function.setDoesNotAccessMemory();
        function.setWillReturn();
      }
    } else if (llvm::is_contained(kernels, &function)) {
      function.setLinkage(llvm::GlobalValue::ExternalLinkage);
    } else if (!function.isDeclaration()) {
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
      function.setComdat(nullptr);
      if (!staysApart(function)) {
        function.removeFnAttr(llvm::Attribute::NoInline);
        function.addFnAttr(llvm::Attribute::AlwaysInline);
      }
    }
  }
}

/// Clang packs the arguments into a struct for vprintf.
void restorePrintf(llvm::Module& module) {
  llvm::Function* packed = module.getFunction("vprintf");
  for (llvm::User* user :
       packed ? llvm::to_vector(packed->users()) : llvm::SmallVector<llvm::User*>()) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    llvm::IRBuilder<> builder(call);
    llvm::SmallVector<llvm::Value*> arguments{call->getArgOperand(0)};
    auto* pack = dyn_cast<llvm::AllocaInst>(call->getArgOperand(1)->stripPointerCasts());
    llvm::Type* type = pack ? pack->getAllocatedType() : nullptr;
    for (unsigned i = 0; type && type->isStructTy() && i < type->getStructNumElements(); ++i)
      arguments.push_back(builder.CreateLoad(type->getStructElementType(i),
                                             builder.CreateStructGEP(type, pack, i)));
    call->replaceAllUsesWith(builder.CreateCall(
        module.getOrInsertFunction(
            "printf", llvm::FunctionType::get(call->getType(), builder.getPtrTy(), true)),
        arguments));
    call->eraseFromParent();
  }
}

void nameValuesAfterVariables(llvm::Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* store = dyn_cast<llvm::StoreInst>(&instruction);
    auto* variable = store ? dyn_cast<llvm::AllocaInst>(store->getPointerOperand()) : nullptr;
    if (variable && !variable->getName().contains('.') && variable->getName() != "retval" &&
        isa<Instruction>(store->getValueOperand()) &&
        !isa<llvm::AllocaInst>(store->getValueOperand()))
      store->getValueOperand()->setName(llvm::Twine(kNamed) + variable->getName() + ".");
  }
}

/// What is read of each struct then shows as loads from the parameter.
void copyStructParameters(llvm::Function& kernel) {
  llvm::IRBuilder<> builder(&kernel.getEntryBlock().front());
  for (llvm::Argument& parameter : kernel.args()) {
    if (!parameter.hasByValAttr())
      continue;
    llvm::AllocaInst* copy =
        builder.CreateAlloca(parameter.getParamByValType(), nullptr, parameter.getName());
    copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &parameter, copy->getAlign(),
                         kernel.getDataLayout().getTypeAllocSize(parameter.getParamByValType()));
  }
}

void removeHints(llvm::Function& function) {
  for (Instruction& instruction : llvm::make_early_inc_range(instructions(function)))
    if (const auto* call = dyn_cast<llvm::IntrinsicInst>(&instruction);
        call && call->isAssumeLikeIntrinsic() && call->use_empty())
      instruction.eraseFromParent();
}

/// In C a subscript extends its own index, and needs no variable for that.
void extendIndicesInPlace(llvm::Function& function) {
  for (Instruction& step : instructions(function))
    for (llvm::Use& index : step.operands())
      if (isa<llvm::GetElementPtrInst>(step) && isa<llvm::SExtInst, llvm::ZExtInst>(index) &&
          !index->hasOneUse())
        index = llvm::IRBuilder<>(&step).Insert(llvm::cast<Instruction>(index)->clone());
}

/// Nothing if anything but plain loads at fixed places uses the struct.
std::optional<std::vector<std::pair<uint64_t, llvm::LoadInst*>>> loadsFrom(
    llvm::Argument& parameter) {
  std::vector<std::pair<uint64_t, llvm::LoadInst*>> loads;
  llvm::SmallVector<llvm::User*> users(parameter.users());
  while (!users.empty()) {
    llvm::User* user = users.pop_back_val();
    auto* load = dyn_cast<llvm::LoadInst>(user);
    int64_t offset = 0;
    if (isa<llvm::GetElementPtrInst>(user))
      users.append(user->user_begin(), user->user_end());
    else if (load && load->getAccessType()->getPrimitiveSizeInBits() <= 64 &&
             GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset,
                                              load->getDataLayout()) == &parameter)
      loads.emplace_back(offset, load);
    else
      return std::nullopt;
  }
  llvm::stable_sort(loads, llvm::less_first());
  return loads;
}

}  // namespace

void flatten(llvm::ArrayRef<llvm::Function*> kernels, const Signatures& builtins, bool unrolls) {
  llvm::Module& module = *kernels.front()->getParent();
  const auto simplify = [&](const std::string& before) {
    for (llvm::Function& function : module) {
      removeHints(function);
      splitAggregates(function);
    }
    runPasses(module, "function(" + before + kSimplify + ")");
  };

  chooseWhatStays(module, kernels, builtins);
  runPasses(module, "globaldce");
  restorePrintf(module);
  llvm::for_each(module, nameValuesAfterVariables);
  for (llvm::Function* kernel : kernels)
    copyStructParameters(*kernel);
  runPasses(module, std::string("function(lower-expect,lower-constant-intrinsics),cgscc(devirt<4>("
                                "inline<only-mandatory>,function(") +
                        kSimplify + "))),globaldce");
  // Each round unrolls the loops whose bounds the one before has made constant.
  for (int round = 0; round < 3; ++round)
    simplify(unrolls ? "loop(loop-unroll-full)," : "scalarizer<load-store>,");
  simplify("scalarizer<load-store>,");
  runPasses(module, "function(lower-switch)");
  llvm::for_each(module, formSelects);
  llvm::for_each(module, extendIndicesInPlace);
  runPasses(module, "function(loop-simplify,lcssa),globaldce");
}

llvm::Function& splitParameters(llvm::Function& kernel,
                                std::vector<Sliced::Parameter>& parameters) {
  using Kind = Sliced::Parameter::Kind;
  std::vector<llvm::Value*> values;
  for (llvm::Argument& parameter : kernel.args()) {
    const auto loads = parameter.hasByValAttr() ? loadsFrom(parameter) : std::nullopt;
    if (!loads && !parameter.use_empty()) {
      values.push_back(&parameter);
      parameters.push_back(
          {parameter.hasByValAttr() ? Kind::Buffer : Kind::Whole, parameter.getArgNo()});
    }
    for (const auto& [offset, load] :
         loads.value_or(std::vector<std::pair<uint64_t, llvm::LoadInst*>>())) {
      values.push_back(load);
      parameters.push_back({Kind::Member, parameter.getArgNo(), offset});
    }
  }

  const auto types =
      llvm::map_to_vector(values, [](llvm::Value* value) { return value->getType(); });
  llvm::Function& split =
      *llvm::Function::Create(llvm::FunctionType::get(kernel.getReturnType(), types, false),
                              kernel.getLinkage(), "", kernel.getParent());
  split.addFnAttrs(llvm::AttrBuilder(kernel.getContext(), kernel.getAttributes().getFnAttrs()));
  split.setCallingConv(kernel.getCallingConv());
  split.takeName(&kernel);
  split.splice(split.end(), &kernel);
  for (auto [value, parameter] : llvm::zip(values, split.args())) {
    value->replaceAllUsesWith(&parameter);
    if (const auto* whole = dyn_cast<llvm::Argument>(value)) {
      parameter.setName(whole->getName());
      if (whole->hasNoAliasAttr() && !whole->hasByValAttr())
        parameter.addAttr(llvm::Attribute::NoAlias);
    } else {
      parameter.setName(value->getType()->isPointerTy() ? "p" : "a");
      llvm::RecursivelyDeleteTriviallyDeadInstructions(value);
    }
  }
  kernel.eraseFromParent();
  return split;
}

}  // namespace gpu_reduce::cxx::slice
