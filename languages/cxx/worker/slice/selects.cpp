#include "languages/cxx/worker/slice/selects.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace gpu_reduce::cxx::slice {
namespace {

using llvm::BasicBlock;

bool isAlwaysDefined(const llvm::Instruction& instruction) {
  if (isa<llvm::BinaryOperator>(instruction))
    return !instruction.isIntDivRem() &&
           !(instruction.isShift() && !isa<llvm::Constant>(instruction.getOperand(1))) &&
           !(isa<llvm::OverflowingBinaryOperator>(instruction) && instruction.hasNoSignedWrap());
  return isa<llvm::CmpInst, llvm::SelectInst, llvm::UnaryOperator, llvm::CastInst,
             llvm::BranchInst>(instruction) &&
         !isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction);
}

/// Where an arm of the head leads, if it can be computed in any case. Else the arm itself.
BasicBlock* beyond(BasicBlock* arm) {
  constexpr size_t kLongestArm = 5;
  return arm->getSinglePredecessor() && arm->getSingleSuccessor() && arm->size() <= kLongestArm &&
                 llvm::all_of(*arm, isAlwaysDefined)
             ? arm->getSingleSuccessor()
             : arm;
}

void formSelect(BasicBlock& head) {
  auto* branch = dyn_cast<llvm::BranchInst>(head.getTerminator());
  if (!branch || branch->isUnconditional())
    return;
  BasicBlock* const arms[] = {branch->getSuccessor(0), branch->getSuccessor(1)};
  BasicBlock* join = beyond(arms[0]);
  if (join != beyond(arms[1]) || arms[0] == arms[1] || join == &head || !join->hasNPredecessors(2))
    return;

  for (BasicBlock* arm : arms)
    if (arm != join)
      head.splice(branch->getIterator(), arm, arm->begin(), arm->getTerminator()->getIterator());
  llvm::IRBuilder<> builder(branch);
  for (llvm::PHINode& phi : llvm::make_early_inc_range(join->phis())) {
    const auto from = [&](BasicBlock* arm) {
      return phi.getIncomingValueForBlock(arm == join ? &head : arm);
    };
    phi.replaceAllUsesWith(
        builder.CreateSelect(branch->getCondition(), from(arms[0]), from(arms[1]), phi.getName()));
    phi.eraseFromParent();
  }
  builder.CreateBr(join);
  branch->eraseFromParent();
  for (BasicBlock* arm : arms)
    if (arm != join)
      arm->eraseFromParent();
  MergeBlockIntoPredecessor(join);
}

}  // namespace

void formSelects(llvm::Function& function) {
  if (function.isDeclaration())
    return;
  // In this order, the blocks that a change erases have had their turn.
  for (BasicBlock* head : llvm::to_vector(llvm::post_order(&function)))
    formSelect(*head);
}

}  // namespace gpu_reduce::cxx::slice
