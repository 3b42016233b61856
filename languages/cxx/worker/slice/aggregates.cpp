#include "languages/cxx/worker/slice/aggregates.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ValueHandle.h>

#include <map>

#include "languages/cxx/worker/slice/types.h"

namespace gpu_reduce::cxx::slice {
namespace {

/// The way to a member, as `extractvalue` takes it.
using Path = std::vector<unsigned>;

llvm::Value* addressOfMember(llvm::IRBuilder<>& builder, llvm::Type* whole, llvm::Value* address,
                             const Path& path) {
  llvm::SmallVector<llvm::Value*> indices{builder.getInt32(0)};
  for (const unsigned index : path)
    indices.push_back(builder.getInt32(index));
  return builder.CreateInBoundsGEP(whole, address, indices);
}

class Members {
 public:
  /// The path must lead to a scalar.
  llvm::Value* of(llvm::Value* whole, const Path& path) {
    if (path.empty())
      return whole;
    llvm::Value*& known = known_[{whole, path}];
    return known ? known : known = find(whole, path);
  }

  void store(llvm::StoreInst& whole, const Path& path) {
    llvm::Value* value = whole.getValueOperand();
    const llvm::Type* type = llvm::ExtractValueInst::getIndexedType(value->getType(), path);
    llvm::IRBuilder<> builder(&whole);
    if (!type->isAggregateType()) {
      builder.CreateStore(
          of(value, path),
          addressOfMember(builder, value->getType(), whole.getPointerOperand(), path),
          whole.isVolatile());
      return;
    }
    Path member = path;
    const uint64_t count =
        type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
    for (member.push_back(0); member.back() < count; ++member.back())
      store(whole, member);
  }

 private:
  llvm::Value* find(llvm::Value* whole, const Path& path);

  std::map<std::pair<llvm::Value*, Path>, llvm::Value*> known_;
};

llvm::Value* Members::find(llvm::Value* whole, const Path& path) {
  if (auto* constant = dyn_cast<llvm::Constant>(whole))
    return of(constant->getAggregateElement(path[0]), Path(path.begin() + 1, path.end()));
  if (auto* insertion = dyn_cast<llvm::InsertValueInst>(whole)) {
    const auto [rest, unmatched] = std::ranges::mismatch(path, insertion->indices());
    return unmatched == insertion->idx_end()
               ? of(insertion->getInsertedValueOperand(), Path(rest, path.end()))
               : of(insertion->getAggregateOperand(), path);
  }
  if (auto* extraction = dyn_cast<llvm::ExtractValueInst>(whole)) {
    Path longer(extraction->idx_begin(), extraction->idx_end());
    llvm::append_range(longer, path);
    return of(extraction->getAggregateOperand(), longer);
  }

  auto* instruction = dyn_cast<llvm::Instruction>(whole);
  if (!instruction)
    cannotExpress("a struct that is passed in registers");
  llvm::IRBuilder<> builder(instruction);
  llvm::Type* type = llvm::ExtractValueInst::getIndexedType(whole->getType(), path);
  if (auto* load = dyn_cast<llvm::LoadInst>(whole))
    return builder.CreateLoad(
        type, addressOfMember(builder, whole->getType(), load->getPointerOperand(), path),
        load->isVolatile());
  if (auto* select = dyn_cast<llvm::SelectInst>(whole))
    return builder.CreateSelect(select->getCondition(), of(select->getTrueValue(), path),
                                of(select->getFalseValue(), path));
  if (auto* phi = dyn_cast<llvm::PHINode>(whole)) {
    llvm::PHINode* member = builder.CreatePHI(type, phi->getNumIncomingValues());
    known_[{whole, path}] = member;
    for (const auto& [value, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
      member->addIncoming(of(value, path), block);
    return member;
  }
  builder.SetInsertPoint(instruction->getNextNode());
  return builder.CreateExtractValue(whole, path);
}

}  // namespace

void splitAggregates(llvm::Function& function) {
  Members members;
  std::vector<llvm::Instruction*> done;
  for (llvm::Instruction* instruction :
       llvm::to_vector(llvm::make_pointer_range(instructions(function)))) {
    if (auto* store = dyn_cast<llvm::StoreInst>(instruction);
        store && store->getAccessType()->isAggregateType()) {
      members.store(*store, {});
      done.push_back(store);
    } else if (auto* extraction = dyn_cast<llvm::ExtractValueInst>(instruction);
               extraction && !extraction->getType()->isAggregateType()) {
      done.push_back(extraction);
    }
  }
  // A member that was found earlier may itself be one of those that are replaced.
  std::vector<llvm::WeakTrackingVH> replacements;
  for (llvm::Instruction* instruction : done) {
    auto* extraction = dyn_cast<llvm::ExtractValueInst>(instruction);
    replacements.emplace_back(extraction
                                  ? members.of(extraction->getAggregateOperand(),
                                               Path(extraction->idx_begin(), extraction->idx_end()))
                                  : nullptr);
  }
  for (const auto& [instruction, replacement] : llvm::zip(done, replacements)) {
    if (replacement)
      instruction->replaceAllUsesWith(replacement);
    instruction->eraseFromParent();
  }
}

}  // namespace gpu_reduce::cxx::slice
