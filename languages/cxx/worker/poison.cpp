#include "languages/cxx/worker/poison.h"

#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "languages/cxx/worker/attributes.h"

namespace gpu_reduce::cxx {
namespace {

using llvm::Instruction;
using llvm::Value;
using Builder = llvm::IRBuilder<>;

constexpr Rule kUndef{"undef", "an `undef` or `poison` operand"};
constexpr Rule kFlag{"poison", "an instruction whose flag does not hold"};
constexpr Rule kShift{"poison", "a shift by at least the width"};
constexpr Rule kArgument{"poison", "an operand that is out of range"};

Value* either(Builder& builder, Value* first, Value* second) {
  return first ? builder.CreateOr(first, second) : second;
}

/// Whether an addition, subtraction, multiplication or left shift wraps.
Value* wraps(Builder& builder, Instruction& operation, bool isSigned) {
  using namespace llvm::Intrinsic;
  Value *left = operation.getOperand(0), *right = operation.getOperand(1);
  const auto overflows = [&](ID ifSigned, ID ifUnsigned) {
    return builder.CreateExtractValue(
        builder.CreateBinaryIntrinsic(isSigned ? ifSigned : ifUnsigned, left, right), 1);
  };
  switch (operation.getOpcode()) {
    case Instruction::Add: return overflows(sadd_with_overflow, uadd_with_overflow);
    case Instruction::Sub: return overflows(ssub_with_overflow, usub_with_overflow);
    case Instruction::Mul: return overflows(smul_with_overflow, umul_with_overflow);
    default:
      return builder.CreateICmpNE(left, isSigned ? builder.CreateAShr(&operation, right)
                                                 : builder.CreateLShr(&operation, right));
  }
}

/// Whether one of the instruction's flags does not hold; null if it has none that we check.
Value* breaksFlag(Builder& builder, Instruction& operation) {
  Value* left = operation.getOperand(0);
  Value* broken = nullptr;
  const auto* truncation = dyn_cast<llvm::TruncInst>(&operation);
  if (truncation || isa<llvm::OverflowingBinaryOperator>(operation))
    for (const bool isSigned : {false, true})
      if (isSigned ? operation.hasNoSignedWrap() : operation.hasNoUnsignedWrap())
        broken = either(
            builder, broken,
            truncation ? builder.CreateICmpNE(
                             left, builder.CreateIntCast(&operation, left->getType(), isSigned))
                       : wraps(builder, operation, isSigned));
  if (isa<llvm::PossiblyExactOperator>(operation) && operation.isExact()) {
    Value* right = operation.getOperand(1);
    return builder.CreateICmpNE(left, operation.isShift() ? builder.CreateShl(&operation, right)
                                                          : builder.CreateMul(&operation, right));
  }
  if (const auto* join = dyn_cast<llvm::PossiblyDisjointInst>(&operation);
      join && join->isDisjoint())
    return builder.CreateIsNotNull(builder.CreateAnd(left, operation.getOperand(1)));
  if (isa<llvm::PossiblyNonNegInst>(operation) && operation.hasNonNeg())
    return builder.CreateIsNeg(left);
  if (const auto* comparison = dyn_cast<llvm::ICmpInst>(&operation);
      comparison && comparison->hasSameSign() && left->getType()->isIntegerTy())
    return builder.CreateIsNeg(builder.CreateXor(left, operation.getOperand(1)));
  return broken;
}

/// Whether an operand is one for which the result is poison; null if there is none such.
Value* breaksRange(Builder& builder, Instruction& operation) {
  Value* operand = operation.getOperand(0);
  if (isa<llvm::FPToSIInst, llvm::FPToUIInst>(operation))
    return overflowsInteger(builder, operation);
  if (const auto* extraction = dyn_cast<llvm::ExtractElementInst>(&operation)) {
    Value* index = operation.getOperand(1);
    const unsigned count = extraction->getVectorOperandType()->getElementCount().getFixedValue();
    return builder.CreateICmpUGE(index, llvm::ConstantInt::get(index->getType(), count));
  }
  const auto* call = dyn_cast<llvm::IntrinsicInst>(&operation);
  const llvm::Intrinsic::ID id = call ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic;
  if (id == llvm::Intrinsic::ctlz || id == llvm::Intrinsic::cttz)
    return builder.CreateAnd(builder.CreateIsNull(operand), operation.getOperand(1));
  if (id == llvm::Intrinsic::abs)
    return builder.CreateAnd(builder.CreateICmpEQ(operand, leastOf(operand->getType())),
                             operation.getOperand(1));
  return nullptr;
}

/// Whether an operand or the result is a NaN or an infinity that the flags rule out.
Value* breaksFastMath(Builder& builder, Instruction& operation) {
  if (!isa<llvm::FPMathOperator>(operation))
    return nullptr;
  const llvm::FPClassTest banned = (operation.hasNoNaNs() ? llvm::fcNan : llvm::fcNone) |
                                   (operation.hasNoInfs() ? llvm::fcInf : llvm::fcNone);
  llvm::SmallVector<Value*> numbers{&operation};
  if (!isa<llvm::SelectInst>(operation))
    llvm::append_range(numbers, operation.operand_values());
  Value* broken = nullptr;
  for (Value* number : numbers)
    if (banned != llvm::fcNone && number->getType()->isFloatingPointTy())
      broken = either(builder, broken, builder.createIsFPClass(number, banned));
  return broken;
}

/// Whether some bits of its result may be known although none of an operand's are.
bool mayMask(const Instruction& operation) {
  return operation.isShift() || isa<llvm::ICmpInst, llvm::ZExtInst>(operation) ||
         llvm::is_contained(
             {Instruction::And, Instruction::Or, Instruction::Mul, Instruction::URem},
             operation.getOpcode());
}

}  // namespace

Value* leastOf(llvm::Type* integer) {
  return llvm::ConstantInt::get(integer,
                                llvm::APInt::getSignedMinValue(integer->getIntegerBitWidth()));
}

Value* overflowsInteger(Builder& builder, Instruction& conversion) {
  Value* whole = builder.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, conversion.getOperand(0));
  const bool isSigned = isa<llvm::FPToSIInst>(conversion);
  const double limit = std::ldexp(1, conversion.getType()->getIntegerBitWidth() - isSigned);
  const auto number = [&](double value) { return llvm::ConstantFP::get(whole->getType(), value); };
  return builder.CreateOr(builder.CreateFCmpUGE(whole, number(limit)),
                          builder.CreateFCmpOLT(whole, number(isSigned ? -limit : 0)));
}

Value* exposePoison(Marker& marker, Instruction& operation) {
  if (!Marker::isScalar(operation.getType()) || operation.getNumOperands() == 0 ||
      operation.isTerminator() || isa<llvm::PHINode>(operation))
    return &operation;
  const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(operation.uses()));
  Instruction* next = operation.getNextNode();
  Builder builder(next);
  builder.SetCurrentDebugLocation(operation.getDebugLoc());
  Value* result = isa<llvm::FreezeInst>(operation) ? Marker::freeze(next, &operation) : &operation;
  const auto poisonIf = [&](Value* broken, const Rule& rule) {
    if (!broken || (isa<llvm::Constant>(broken) && cast<llvm::Constant>(broken)->isNullValue()))
      return;
    result =
        builder.CreateSelect(broken, marker.poison(&operation, operation.getType(), rule), result);
  };
  poisonIf(breaksFlag(builder, operation), kFlag);
  poisonIf(breaksFastMath(builder, operation), kFlag);
  poisonIf(breaksRange(builder, operation), kArgument);
  if (operation.isShift()) {
    llvm::Type* type = operation.getType();
    poisonIf(builder.CreateICmpUGE(operation.getOperand(1),
                                   llvm::ConstantInt::get(type, type->getIntegerBitWidth())),
             kShift);
  }
  for (Value* operand : operation.operand_values())
    if (mayMask(operation) && !isa<llvm::Constant>(operand))
      result = Marker::spread(next, result, operand);
  result = checkResult(marker, operation, result, next);
  operation.dropPoisonGeneratingAnnotations();
  for (llvm::Use* use : uses)
    use->set(result);
  return result;
}

void exposeUndef(Marker& marker, Instruction& instruction) {
  for (llvm::Use& operand : instruction.operands()) {
    if (!isa<llvm::UndefValue>(operand) || !Marker::isScalar(operand->getType()))
      continue;
    auto* phi = dyn_cast<llvm::PHINode>(&instruction);
    llvm::BasicBlock* from = phi ? phi->getIncomingBlock(operand) : nullptr;
    Instruction* place = phi ? from->getTerminator() : &instruction;
    Value* value = isa<llvm::PoisonValue>(operand)
                       ? marker.poison(place, operand->getType(), kUndef)
                       : marker.unset(place, operand->getType(), kUndef);
    if (phi)
      phi->setIncomingValueForBlock(from, value);
    else
      operand.set(value);
  }
}

}  // namespace gpu_reduce::cxx
