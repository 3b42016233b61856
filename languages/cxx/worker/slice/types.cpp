#include "languages/cxx/worker/slice/types.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "support/error.h"

namespace gpu_reduce::cxx::slice {
namespace {

using llvm::dyn_cast;
using llvm::Instruction;
using llvm::isa;

bool hasSignedUser(const llvm::Value& value) {
  return value.hasUseList() && llvm::any_of(value.users(), [](const llvm::User* user) {
           const auto* comparison = dyn_cast<llvm::ICmpInst>(user);
           const auto* arithmetic = dyn_cast<llvm::OverflowingBinaryOperator>(user);
           return isa<llvm::SExtInst, llvm::SIToFPInst, llvm::AShrOperator>(user) ||
                  (comparison && comparison->isSigned()) ||
                  (arithmetic && arithmetic->hasNoSignedWrap());
         });
}

/// Nothing unless it is a variable of a known size.
std::optional<uint64_t> sizeOfObject(const llvm::Value& value) {
  if (const auto* local = dyn_cast<llvm::AllocaInst>(&value))
    return local->getDataLayout().getTypeAllocSize(local->getAllocatedType());
  if (const auto* global = dyn_cast<llvm::GlobalVariable>(&value))
    return global->getDataLayout().getTypeAllocSize(global->getValueType());
  return std::nullopt;
}

}  // namespace

void cannotExpress(const llvm::Twine& what) {
  throw Error("a slice cannot express {}", what.str());
}

CType CType::of(const llvm::Type& type, bool isSigned) {
  const unsigned bits = type.getPrimitiveSizeInBits().getKnownMinValue();
  if (type.isVoidTy())
    return {Kind::Void};
  if (type.isPointerTy())
    return CType().pointer();
  if (type.isFloatTy() || type.isDoubleTy())
    return {Kind::Float, bits};
  if (type.isIntegerTy(1))
    return {Kind::Bool};
  if (type.isIntegerTy() && bits >= 8 && bits <= 128 && llvm::isPowerOf2_32(bits))
    return {isSigned ? Kind::Signed : Kind::Unsigned, bits};
  std::string name;
  llvm::raw_string_ostream(name) << type;
  cannotExpress("the type " + name);
}

CType CType::withSign(bool hasSign) const {
  return isInteger() ? CType{hasSign ? Kind::Signed : Kind::Unsigned, bits} : *this;
}

bool CType::holds(const llvm::Type& type) const {
  return type.isPointerTy() ? stars > 0 : of(type) == withSign(false);
}

std::string CType::spelling() const {
  constexpr const char* kSigned[] = {"signed char", "short", "int", "long", "__int128"};
  constexpr const char* kUnsigned[] = {"unsigned char", "unsigned short", "unsigned",
                                       "unsigned long", "unsigned __int128"};
  const unsigned rank = llvm::Log2_32(bits / 8);
  const char* name = kind == Kind::Void     ? "void"
                     : kind == Kind::Bool   ? "bool"
                     : kind == Kind::Float  ? (bits == 32 ? "float" : "double")
                     : kind == Kind::Signed ? kSigned[rank]
                                            : kUnsigned[rank];
  return name + std::string(stars, '*');
}

Offset offsetOf(const llvm::GEPOperator& step) {
  // A constant does not know its module, but all are for NVPTX.
  static const llvm::DataLayout kLayout("e-i64:64-i128:128");
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> strides;
  llvm::APInt constant(64, 0);
  step.collectOffset(kLayout, 64, strides, constant);
  Offset offset{.constant = constant.getSExtValue()};
  for (const auto& [value, stride] : strides)
    offset.strides.emplace_back(value, stride.getSExtValue());
  return offset;
}

CType Types::of(const llvm::Value& value) {
  // A phi that leads back to itself meets the first guess.
  const auto [entry, isNew] =
      known_.try_emplace(&value, CType::of(*value.getType(), hasSignedUser(value)));
  if (!isNew)
    return entry->second;
  const CType type = infer(value);
  return known_[&value] = type;
}

std::optional<CType> Types::declared(const llvm::Value& value) const {
  const auto* argument = dyn_cast<llvm::Argument>(&value);
  const auto* call = dyn_cast<llvm::CallInst>(&value);
  const llvm::Function* function = argument ? argument->getParent()
                                   : call   ? call->getCalledFunction()
                                            : nullptr;
  const auto known = function ? signatures_.find(function->getName()) : signatures_.end();
  if (known == signatures_.end())
    return std::nullopt;
  const Signature& signature = known->second;
  const std::optional<CType> type =
      call ? signature.result : signature.parameters.at(argument->getArgNo()).type;
  return type && type->kind != CType::Kind::Void &&
                 (type->stars == 0 || type->kind != CType::Kind::Bool)
             ? type
             : std::nullopt;
}

CType Types::infer(const llvm::Value& value) {
  if (const std::optional<CType> type = declared(value))
    return *type;
  if (value.getType()->isPointerTy())
    return inferPointer(value);
  const CType type = CType::of(*value.getType());
  return type.isInteger() ? inferInteger(value) : type;
}

CType Types::inferInteger(const llvm::Value& value) {
  const CType type = CType::of(*value.getType());
  const auto* instruction = dyn_cast<Instruction>(&value);
  switch (instruction ? instruction->getOpcode() : 0) {
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul: return type.withSign(instruction->hasNoSignedWrap());
    case Instruction::Shl:
    case Instruction::LShr:
    case Instruction::UDiv:
    case Instruction::URem:
    case Instruction::FPToUI: return type;
    case Instruction::AShr:
    case Instruction::SDiv:
    case Instruction::SRem:
    case Instruction::SExt:
    case Instruction::FPToSI: return type.withSign(true);
    case Instruction::Call:
      if (llvm::cast<llvm::CallInst>(instruction)->getIntrinsicID() != 0)
        return type;
      break;
    case Instruction::Load:
      if (const CType element = of(*instruction->getOperand(0)).pointee();
          element.holds(*value.getType()))
        return element;
      break;
    case Instruction::And:
    case Instruction::Or:
    case Instruction::Xor:
    case Instruction::Select:
    case Instruction::Freeze:
      for (const llvm::Value* operand : instruction->operands())
        if (operand->getType() == value.getType() && !isa<llvm::Constant>(operand))
          return of(*operand);
      break;
    default: break;
  }
  return type.withSign(hasSignedUser(value));
}

CType Types::inferPointer(const llvm::Value& value) {
  if (isa<llvm::AddrSpaceCastOperator, llvm::FreezeInst>(value))
    return of(*llvm::cast<llvm::User>(value).getOperand(0));
  const CType accessed = accessedThrough(value).value_or(CType());
  if (const std::optional<uint64_t> size = sizeOfObject(value))
    return (*size % accessed.bytes() == 0 ? accessed : CType()).pointer();
  const auto* step = dyn_cast<llvm::GEPOperator>(&value);
  if (!step)
    return accessed.pointer();

  const Offset offset = offsetOf(*step);
  for (const CType element : {of(*step->getPointerOperand()).pointee(), accessed}) {
    const auto isWhole = [&](int64_t bytes) {
      return bytes % static_cast<int64_t>(element.bytes()) == 0;
    };
    if (isWhole(offset.constant) && llvm::all_of(llvm::make_second_range(offset.strides), isWhole))
      return element.pointer();
  }
  return CType().pointer();
}

std::optional<CType> Types::accessedThrough(const llvm::Value& pointer) const {
  llvm::SmallSetVector<const llvm::Value*, 16> pointers;
  pointers.insert(&pointer);
  for (size_t next = 0; next < pointers.size() && pointer.hasUseList(); ++next) {
    for (const llvm::User* user : pointers[next]->users()) {
      if (llvm::getLoadStorePointerOperand(user) == pointers[next]) {
        const auto* store = dyn_cast<llvm::StoreInst>(user);
        const llvm::Value& data = store ? *store->getValueOperand() : *user;
        const auto* arithmetic = dyn_cast<llvm::OverflowingBinaryOperator>(&data);
        return CType::of(*data.getType(),
                         hasSignedUser(data) || (arithmetic && arithmetic->hasNoSignedWrap()));
      }
      if (isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator, llvm::PHINode, llvm::SelectInst>(
              user))
        pointers.insert(user);
    }
  }
  return std::nullopt;
}

}  // namespace gpu_reduce::cxx::slice
