#include "languages/cxx/worker/locals.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace gpu_reduce::cxx {
namespace {

constexpr Rule kUninitialised{"uninitialised", "reads a local variable that has no value yet"};
constexpr Rule kUnsetLocal{"uninitialised", "a local variable that has no value"};
constexpr Rule kUnsetCopy{"uninitialised",
                          "this copies a local variable that has no value yet; initialise it"};

enum class Reading : uint8_t {
  /// A lane may pass a shuffle a variable without a value, as long as no lane asks for it.
  /// Bit-fields are read in order to be written.
  Allowed,
  /// Nothing comes of that by itself, and CUB asks for it with a partial tile. But C++ forbids it.
  Copy,
  Use,
};

Reading readingOf(const llvm::LoadInst& load) {
  const auto allows = [](const llvm::User* user) {
    const auto* call = dyn_cast<llvm::CallInst>(user);
    return isa<llvm::FreezeInst>(user) ||
           (call && (call->isInlineAsm() || call->getCalledOperand()->getName().contains("shfl")));
  };
  const auto copies = [&](const llvm::User* user) {
    const auto* store = dyn_cast<llvm::StoreInst>(user);
    return store ? store->getPointerOperand() != &load
                 : isa<llvm::CallInst, llvm::PHINode, llvm::ReturnInst>(user) &&
                       !isa<llvm::IntrinsicInst>(user);
  };
  if (load.getName().starts_with("bf.load") || llvm::any_of(load.users(), allows))
    return Reading::Allowed;
  return llvm::all_of(load.users(), copies) ? Reading::Copy : Reading::Use;
}

/// The two instructions only hold their operands, while the variable and its flag are promoted.
struct Read {
  Reading reading;
  llvm::Instruction *isSet, *value;
};

/// Gives a variable a flag that says whether it has a value.
llvm::AllocaInst* addFlag(llvm::AllocaInst& variable, std::vector<Read>& reads) {
  llvm::IRBuilder<> builder(&variable);
  llvm::AllocaInst* flag = builder.CreateAlloca(builder.getInt1Ty());
  builder.CreateStore(builder.getFalse(), flag);
  for (llvm::User* user : llvm::to_vector(variable.users())) {
    builder.SetInsertPoint(cast<llvm::Instruction>(user));
    auto* load = dyn_cast<llvm::LoadInst>(user);
    if (!load) {
      builder.CreateStore(builder.getInt1(isa<llvm::StoreInst>(user)), flag);
      continue;
    }
    const Reading reading = readingOf(*load);
    llvm::Instruction* isSet =
        builder.Insert(new llvm::FreezeInst(builder.CreateLoad(builder.getInt1Ty(), flag)));
    llvm::Instruction* value = builder.Insert(new llvm::FreezeInst(load));
    value->moveAfter(load);
    load->replaceUsesWithIf(value, [&](const llvm::Use& use) { return use.getUser() != value; });
    reads.push_back({reading, isSet, value});
  }
  return flag;
}

/// Most flags turn out to be simply true.
void check(Marker& marker, const Read& read) {
  llvm::IRBuilder<> builder(read.value);
  llvm::Value *isUnset = builder.CreateNot(read.isSet->getOperand(0)),
              *value = read.value->getOperand(0);
  const auto* constant = dyn_cast<llvm::ConstantInt>(isUnset);
  if (read.reading == Reading::Use) {
    marker.check(read.value, isUnset, kUninitialised);
  } else if (!constant || constant->isOne()) {
    if (read.reading == Reading::Copy)
      marker.tolerate(read.value, isUnset, kUnsetCopy);
    value = builder.CreateSelect(isUnset, marker.unset(read.value, value->getType(), kUnsetLocal),
                                 value);
  }
  read.value->replaceAllUsesWith(value);
  read.value->eraseFromParent();
  read.isSet->eraseFromParent();
}

/// For the locals that stay in memory.
void checkLoads(Marker& marker, llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(instructions(function))) {
    auto* load = dyn_cast<llvm::LoadInst>(&instruction);
    if (!load || !Marker::isScalar(load->getType()) ||
        !isa<llvm::AllocaInst>(getUnderlyingObject(load->getPointerOperand())))
      continue;
    if (const Reading reading = readingOf(*load); reading == Reading::Use)
      marker.checkInitialised(load->getNextNode(), load, kUninitialised);
    else if (reading == Reading::Copy)
      marker.tolerateUnset(load->getNextNode(), load, kUnsetCopy);
  }
}

}  // namespace

void promoteVariables(Marker& marker, llvm::Function& function, bool isUsers) {
  llvm::SmallVector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock())
    if (auto* variable = dyn_cast<llvm::AllocaInst>(&instruction);
        variable && Marker::isScalar(variable->getAllocatedType()) && isAllocaPromotable(variable))
      variables.push_back(variable);
  std::vector<Read> reads;
  for (size_t i = 0, count = isUsers ? variables.size() : 0; i < count; ++i)
    variables.push_back(addFlag(*variables[i], reads));
  llvm::DominatorTree dominators(function);
  PromoteMemToReg(variables, dominators);
  for (const Read& read : reads)
    check(marker, read);
  if (isUsers)
    checkLoads(marker, function);
}

}  // namespace gpu_reduce::cxx
