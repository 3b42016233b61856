#include "languages/cxx/worker/promises.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace gpu_reduce::cxx {
namespace {

/// On the copy through which each value of a restricted local goes: its bit of a Provenance.
constexpr const char* kRestricted = "gpu-reduce.restricted";

constexpr uint64_t bitOf(unsigned position) { return uint64_t{1} << position; }

uint64_t bitOf(const llvm::Argument& parameter) {
  const bool isPointer = parameter.getType()->isPointerTy() && !parameter.hasByValAttr() &&
                         !parameter.hasStructRetAttr();
  return isPointer && parameter.getArgNo() < Provenance::kFirstLocal ? bitOf(parameter.getArgNo())
                                                                     : 0;
}

bool isKernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::PTX_Kernel;
}

/// `open` has the values on the way here, each of which adds nothing to itself.
Provenance provenanceOf(const llvm::Value* pointer,
                        llvm::SmallPtrSetImpl<const llvm::Value*>& open) {
  constexpr Provenance kUnknown{0, ~uint64_t{0}}, kNeutral{~uint64_t{0}, 0};
  constexpr size_t kMostValues = 64;
  pointer = getUnderlyingObject(pointer, /*MaxLookup=*/0);
  if (const auto* parameter = dyn_cast<llvm::Argument>(pointer))
    return parameter->getArgNo() < Provenance::kFirstLocal
               ? Provenance{bitOf(*parameter), bitOf(*parameter)}
               : kUnknown;
  if (const auto* global = dyn_cast<llvm::GlobalVariable>(pointer))
    return global->isConstant() ? Provenance()
                                : Provenance{Provenance::kGlobal, Provenance::kGlobal};
  const auto* instruction = dyn_cast<llvm::Instruction>(pointer);
  if (!instruction || isa<llvm::AllocaInst>(instruction))
    return {};
  const llvm::MDNode* restricted = instruction->getMetadata(kRestricted);
  if ((!restricted && !isa<llvm::PHINode, llvm::SelectInst>(instruction)) ||
      open.size() > kMostValues)
    return kUnknown;
  if (!open.insert(pointer).second)
    return kNeutral;
  Provenance merged = kNeutral;
  for (const llvm::Value* operand : instruction->operands()) {
    const Provenance one =
        operand->getType()->isPointerTy() ? provenanceOf(operand, open) : kNeutral;
    merged = {merged.surely & one.surely, merged.maybe | one.maybe};
  }
  const uint64_t own =
      restricted
          ? llvm::mdconst::extract<llvm::ConstantInt>(restricted->getOperand(0))->getZExtValue()
          : 0;
  return {merged.surely | own, merged.maybe | own};
}

Provenance provenanceOf(const llvm::Value* pointer) {
  llvm::SmallPtrSet<const llvm::Value*, 8> open;
  const Provenance found = provenanceOf(pointer, open);
  return {found.surely & found.maybe, found.maybe};
}

Promises promisesOf(const llvm::Function& function) {
  const llvm::MemoryEffects effects = function.getMemoryEffects();
  Promises promises;
  const auto restrict = [&](uint64_t bit, llvm::ModRefInfo allowed) {
    promises.unread |= isRefSet(allowed) ? 0 : bit;
    promises.unwritten |= isModSet(allowed) ? 0 : bit;
  };
  restrict(Provenance::kGlobal, effects.getModRef(llvm::IRMemLocation::Other));
  for (const llvm::Argument& parameter : function.args()) {
    restrict(bitOf(parameter), effects.getModRef(llvm::IRMemLocation::ArgMem));
    restrict(bitOf(parameter), parameter.hasAttribute(llvm::Attribute::ReadNone)
                                   ? llvm::ModRefInfo::NoModRef
                               : parameter.onlyReadsMemory() ? llvm::ModRefInfo::Ref
                                                             : llvm::ModRefInfo::ModRef);
    // The buffers of a launch never overlap.
    if (parameter.hasNoAliasAttr() && !isKernel(function))
      promises.exclusive |= bitOf(parameter);
  }
  return promises;
}

/// The type below `char` that the access has, or is a kind of. Empty if it may alias anything, or
/// if it names its variable, so that any compiler sees what it overlaps.
std::string typeOf(const llvm::Instruction& access, const llvm::Value* pointer) {
  const llvm::MDNode* tag = access.getMetadata(llvm::LLVMContext::MD_tbaa);
  if (!tag || tag->getNumOperands() < 2 || isa<llvm::AllocaInst>(getUnderlyingObject(pointer)))
    return "";
  std::string name;
  for (const auto* type = dyn_cast<llvm::MDNode>(tag->getOperand(1));
       type && type->getNumOperands() > 1; type = dyn_cast<llvm::MDNode>(type->getOperand(1)))
    if (const auto* own = dyn_cast<llvm::MDString>(type->getOperand(0));
        own && own->getString() != "omnipotent char")
      name = own->getString();
  return name;
}

struct Touch {
  llvm::Value* pointer;
  uint64_t size;
  bool writes;
};

llvm::SmallVector<Touch, 2> touchesOf(llvm::Instruction& instruction) {
  const auto sizeOf = [&](const llvm::Value* value) {
    return instruction.getDataLayout().getTypeStoreSize(value->getType()).getFixedValue();
  };
  if (auto* load = dyn_cast<llvm::LoadInst>(&instruction))
    return {{load->getPointerOperand(), sizeOf(load), false}};
  if (auto* store = dyn_cast<llvm::StoreInst>(&instruction))
    return {{store->getPointerOperand(), sizeOf(store->getValueOperand()), true}};
  if (isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction))
    return {{instruction.getOperand(0), sizeOf(instruction.getOperand(1)), true}};
  auto* bulk = dyn_cast<llvm::MemIntrinsic>(&instruction);
  const auto* length = bulk ? dyn_cast<llvm::ConstantInt>(bulk->getLength()) : nullptr;
  if (!length)
    return {};
  llvm::SmallVector<Touch, 2> touches{{bulk->getRawDest(), length->getZExtValue(), true}};
  if (auto* copy = dyn_cast<llvm::MemTransferInst>(bulk))
    touches.insert(touches.begin(), {copy->getRawSource(), length->getZExtValue(), false});
  return touches;
}

llvm::Function* definedCallee(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee && !callee->isDeclaration() ? callee : nullptr;
}

bool hasRestrictedLocals(const llvm::Function& function) {
  return llvm::any_of(instructions(function),
                      [](const llvm::Instruction& any) { return any.hasMetadata(kRestricted); });
}

/// `isBound` if a caller or a local variable promises anything, so that any access may count.
void markAccess(Marker& marker, llvm::Instruction& access, const Touch& touch,
                const Promises& promises, bool isBound) {
  const Provenance provenance = provenanceOf(touch.pointer);
  const std::string type = typeOf(access, touch.pointer);
  const bool counts =
      isBound || promises.exclusive != 0
          ? provenance.maybe != 0
          : (provenance.surely & (touch.writes ? promises.unwritten : promises.unread)) != 0;
  if (counts || !type.empty())
    marker.accessed(&access, touch.pointer,
                    {.kind = touch.writes ? Mark::Kind::Write : Mark::Kind::Read,
                     .size = touch.size,
                     .type = type,
                     .pointers = std::vector<Provenance>(counts, provenance)});
}

void markFunction(Marker& marker, llvm::Function& function, bool isCalledUnderPromise) {
  const Promises promises = promisesOf(function);
  const bool isBound = isCalledUnderPromise || hasRestrictedLocals(function);
  const bool hasFrame = isBound || promises.any() || isKernel(function);
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(instructions(function))) {
    for (const Touch& touch : touchesOf(instruction))
      markAccess(marker, instruction, touch, promises, isBound);
    if (hasFrame && isa<llvm::ReturnInst>(instruction))
      marker.announce(&instruction, {Mark::Kind::Leave});
    if (!definedCallee(instruction) || (!isBound && !promises.any()))
      continue;
    Mark call{Mark::Kind::Call};
    for (const llvm::Value* argument : cast<llvm::CallInst>(instruction).args())
      call.pointers.push_back(argument->getType()->isPointerTy() ? provenanceOf(argument)
                                                                 : Provenance());
    marker.announce(&instruction, std::move(call));
  }
  if (hasFrame)
    marker.announce(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(),
                    {.kind = Mark::Kind::Enter, .promises = promises});
}

}  // namespace

void markRestrictedLocals(Marker& marker, llvm::Function& function,
                          const std::set<std::pair<unsigned, unsigned>>& places) {
  std::vector<llvm::StoreInst*> initialisations;
  for (llvm::Instruction& instruction : instructions(function)) {
    const llvm::DebugLoc& place = instruction.getDebugLoc();
    if (auto* store = dyn_cast<llvm::StoreInst>(&instruction);
        store && place && places.contains({place.getLine(), place.getCol()}) &&
        isa<llvm::AllocaInst>(store->getPointerOperand()))
      initialisations.push_back(store);
  }
  initialisations.resize(std::min<size_t>(initialisations.size(), Provenance::kMostLocals));
  for (const auto& [index, first] : llvm::enumerate(initialisations)) {
    const uint64_t bit = bitOf(Provenance::kFirstLocal + index);
    marker.announce(first, {.kind = Mark::Kind::Restrict, .promises = {.exclusive = bit}});
    llvm::Value* variable = first->getPointerOperand();
    for (llvm::User* user : llvm::to_vector(variable->users())) {
      auto* store = dyn_cast<llvm::StoreInst>(user);
      if (const auto* end = dyn_cast<llvm::IntrinsicInst>(user);
          end && end->getIntrinsicID() == llvm::Intrinsic::lifetime_end)
        marker.announce(cast<llvm::Instruction>(user),
                        {.kind = Mark::Kind::Unrestrict, .promises = {.exclusive = bit}});
      if (!store || store->getPointerOperand() != variable)
        continue;
      llvm::IRBuilder<> builder(store);
      llvm::Instruction* copy = builder.Insert(new llvm::FreezeInst(store->getValueOperand()));
      copy->setMetadata(kRestricted,
                        llvm::MDNode::get(function.getContext(),
                                          llvm::ConstantAsMetadata::get(builder.getInt64(bit))));
      store->setOperand(0, copy);
    }
  }
}

void markPromises(Marker& marker, llvm::Module& module) {
  llvm::SetVector<llvm::Function*> called;
  const auto addCallees = [&](const llvm::Function& caller) {
    for (const llvm::Instruction& instruction : instructions(caller))
      if (llvm::Function* callee = definedCallee(instruction))
        called.insert(callee);
  };
  bool isNeeded = false;
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() || function.getName().starts_with("__nv_"))
      continue;
    if (promisesOf(function).any() || hasRestrictedLocals(function)) {
      isNeeded = true;
      addCallees(function);
    }
    isNeeded |= llvm::any_of(instructions(function), [](const llvm::Instruction& any) {
      return any.hasMetadata(llvm::LLVMContext::MD_tbaa);
    });
  }
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (size_t i = 0; i < called.size(); ++i)
    addCallees(*called[i]);
  for (llvm::Function& function : module)
    if (isNeeded && !function.isDeclaration())
      markFunction(marker, function, called.contains(&function));
}

}  // namespace gpu_reduce::cxx
