#include "languages/cxx/worker/call_graph.h"

#include <llvm/ADT/SmallSet.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

namespace gpu_reduce::cxx {

llvm::SetVector<const llvm::Function*> reachedFrom(llvm::ArrayRef<const llvm::Function*> roots) {
  llvm::SetVector<const llvm::Function*> reached(roots.begin(), roots.end());
  llvm::SmallSet<llvm::CallingConv::ID, 2> calledThroughPointers;
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const llvm::Instruction& instruction : instructions(*reached[next])) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (!call || call->isInlineAsm())
        continue;
      const llvm::Value* target = call->getCalledOperand()->stripPointerCastsAndAliases();
      if (const auto* callee = llvm::dyn_cast<llvm::Function>(target))
        reached.insert(callee);
      else if (calledThroughPointers.insert(call->getCallingConv()).second)
        for (const llvm::Function& function : *call->getModule())
          if (function.getCallingConv() == call->getCallingConv() && function.hasAddressTaken())
            reached.insert(&function);
    }
  }
  return reached;
}

}  // namespace gpu_reduce::cxx
