#include "languages/cxx/worker/approximations.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

namespace gpu_reduce::cxx {
namespace {

/// Those that --use_fast_math replaces with their intrinsics.
constexpr const char* kFastFunctions[] = {"cosf", "exp10f",  "expf", "log10f", "log2f", "logf",
                                          "powf", "sincosf", "sinf", "tanf",   "tanhf"};

void useFastFunctions(llvm::Module& module) {
  for (const std::string name : kFastFunctions)
    if (llvm::Function* exact = module.getFunction("__nv_" + name))
      exact->replaceAllUsesWith(
          module.getOrInsertFunction("__nv_fast_" + name, exact->getFunctionType()).getCallee());
}

/// The intrinsic that takes the instruction's place, if any does.
llvm::Intrinsic::ID approximationOf(const llvm::Instruction& instruction, Approximations allowed) {
  using namespace llvm::Intrinsic;
  if (!instruction.getType()->isFloatTy())
    return not_intrinsic;
  const bool flushes =
      instruction.getFunction()->getDenormalMode(llvm::APFloat::IEEEsingle()).outputsAreZero();
  if (instruction.getOpcode() == llvm::Instruction::FDiv && allowed.division) {
    if (allowed.functions)
      return flushes ? nvvm_div_approx_ftz_f : nvvm_div_approx_f;
    return flushes ? nvvm_div_full_ftz : nvvm_div_full;
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call && call->getCalledOperand()->getName() == "__nv_sqrtf" && allowed.roots)
    return flushes ? nvvm_sqrt_approx_ftz_f : nvvm_sqrt_approx_f;
  return not_intrinsic;
}

}  // namespace

void approximate(llvm::Module& module, Approximations allowed) {
  if (allowed.functions)
    useFastFunctions(module);
  for (llvm::Function& function : module) {
    for (llvm::Instruction& exact : llvm::make_early_inc_range(instructions(function))) {
      const llvm::Intrinsic::ID approximation = approximationOf(exact, allowed);
      if (approximation == llvm::Intrinsic::not_intrinsic)
        continue;
      // A call's last operand is its callee.
      const llvm::SmallVector<llvm::Value*> operands(
          llvm::drop_end(exact.operand_values(), llvm::isa<llvm::CallInst>(exact)));
      exact.replaceAllUsesWith(
          llvm::IRBuilder<>(&exact).CreateIntrinsic(exact.getType(), approximation, operands));
      exact.eraseFromParent();
    }
  }
}

}  // namespace gpu_reduce::cxx
