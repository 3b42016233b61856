#include "languages/cxx/worker/attributes.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace gpu_reduce::cxx {
namespace {

using llvm::Attribute;

constexpr Rule kAttribute{"poison",
                          "a value that breaks its `range`, `nonnull`, `align` or `nofpclass`"};
constexpr Rule kNoUndef{"attribute", "passes an undefined value where `noundef` forbids that"};
constexpr Rule kNoReturn{"attribute", "returns from a `noreturn` function"};
constexpr Rule kConvention{"calling-convention",
                           "calls a function with another convention or type than it has"};
constexpr Rule kAssumption{"assumption", "assumes what is false"};

/// Those that are checked, here or in promises.cpp; that a run to the end proves; that promise
/// nothing; and that the judge takes off to see whether they explain a mismatch.
constexpr llvm::StringRef kKnownAttributes =
    "range nonnull align nofpclass noundef noreturn noalias readonly readnone memory "
    "nounwind willreturn mustprogress "
    "byval sret signext zeroext inreg convergent noduplicate nomerge alwaysinline noinline "
    "inlinehint "
    "optnone optsize minsize cold hot nobuiltin builtin uwtable alignstack immarg elementtype ssp "
    "sspstrong nocallback allockind allocsize allocptr allocalign null_pointer_is_valid "
    "nocreateundeforpoison "
    "captures returned writeonly nosync nofree norecurse speculatable dereferenceable "
    "dereferenceable_or_null initializes writable dead_on_unwind dead_on_return";
constexpr llvm::StringRef kKnownMetadata =
    "range nonnull align noundef tbaa invariant.load "
    "dbg prof srcloc llvm.loop annotation nontemporal unpredictable nosanitize "
    "tbaa.struct alias.scope noalias noalias.addrspace";

bool isListed(llvm::StringRef list, llvm::StringRef name) {
  return llvm::is_contained(llvm::split(list, ' '), name);
}

void examine(Marker& marker, const llvm::Instruction& place, const llvm::AttributeList& list) {
  for (const llvm::AttributeSet& set : list) {
    for (const Attribute& attribute : set) {
      const bool isText = attribute.isStringAttribute();
      const std::string name = (isText ? attribute.getKindAsString()
                                       : Attribute::getNameFromAttrKind(attribute.getKindAsEnum()))
                                   .str();
      if (!isText && !isListed(kKnownAttributes, name))
        marker.doubt(place, name, fmt::format("nothing checks the attribute `{}`", name));
      else if (isText && name.ends_with("-fp-math") && attribute.getValueAsString() == "true")
        marker.risk(place, "fast-math", fmt::format("`{}` lets a compiler change results", name));
    }
  }
}

void examine(Marker& marker, const llvm::Instruction& instruction) {
  if (const auto* call = dyn_cast<llvm::CallInst>(&instruction))
    examine(marker, instruction, call->getAttributes());
  llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>> attached;
  instruction.getAllMetadataOtherThanDebugLoc(attached);
  llvm::SmallVector<llvm::StringRef> names;
  if (!attached.empty())
    instruction.getContext().getMDKindNames(names);
  for (const unsigned kind : llvm::make_first_range(attached))
    if (!isListed(kKnownMetadata, names[kind]))
      marker.doubt(instruction, names[kind].str(),
                   fmt::format("nothing checks the metadata `!{}`", names[kind].str()));

  if (isa<llvm::FPMathOperator>(instruction) &&
      (instruction.hasAllowReassoc() || instruction.hasAllowReciprocal() ||
       instruction.hasApproxFunc() || instruction.hasNoSignedZeros()))
    marker.risk(instruction, "fast-math", "its fast-math flags let a compiler change the result");
  const bool mayBeUndefined =
      instruction.hasPoisonGeneratingFlags() || instruction.isShift() ||
      instruction.isIntDivRem() ||
      isa<llvm::FPToSIInst, llvm::FPToUIInst, llvm::FreezeInst>(instruction);
  if (mayBeUndefined && !Marker::isScalar(instruction.getType()))
    marker.risk(instruction, "wide-poison",
                "poison and division are only checked in scalars of up to 64 bits");
}

/// Whether the value is one that the attributes or the metadata rule out. Null if they rule out
/// none.
llvm::Value* breaks(llvm::IRBuilder<>& builder, llvm::Value* value, llvm::AttributeSet attributes,
                    const llvm::MDNode* ranges) {
  llvm::SmallVector<llvm::Value*> breaches;
  const auto isOutside = [&](const llvm::ConstantRange& range) {
    return builder.CreateICmpUGE(builder.CreateSub(value, builder.getInt(range.getLower())),
                                 builder.getInt(range.getUpper() - range.getLower()));
  };
  if (attributes.hasAttribute(Attribute::Range))
    breaches.push_back(isOutside(attributes.getAttribute(Attribute::Range).getRange()));
  if (ranges) {
    const auto bound = [&](unsigned index) {
      return llvm::mdconst::extract<llvm::ConstantInt>(ranges->getOperand(index))->getValue();
    };
    llvm::SmallVector<llvm::Value*> misses;
    for (unsigned index = 0; index < ranges->getNumOperands(); index += 2)
      misses.push_back(isOutside({bound(index), bound(index + 1)}));
    breaches.push_back(builder.CreateAnd(misses));
  }
  if (attributes.hasAttribute(Attribute::NonNull))
    breaches.push_back(builder.CreateIsNull(value));
  if (const llvm::MaybeAlign alignment = attributes.getAlignment();
      alignment.valueOrOne() > 1 && !attributes.hasAttribute(Attribute::ByVal))
    breaches.push_back(builder.CreateIsNotNull(builder.CreateAnd(
        builder.CreatePtrToInt(value, builder.getInt64Ty()), alignment->value() - 1)));
  if (attributes.hasAttribute(Attribute::NoFPClass))
    breaches.push_back(builder.createIsFPClass(value, attributes.getNoFPClass()));
  return breaches.empty() ? nullptr : builder.CreateOr(breaches);
}

/// Returns the value, or poison where it breaks a promise. The code goes before `place`.
llvm::Value* holdTo(Marker& marker, llvm::Instruction* place, llvm::Value* value,
                    llvm::AttributeSet attributes, const llvm::MDNode* ranges = nullptr) {
  if (!Marker::isScalar(value->getType()))
    return value;
  llvm::IRBuilder<> builder(place);
  if (llvm::Value* broken = breaks(builder, value, attributes, ranges))
    value = builder.CreateSelect(broken, marker.poison(place, value->getType(), kAttribute), value);
  if (attributes.hasAttribute(Attribute::NoUndef) && !isa<llvm::Argument, llvm::Constant>(value))
    marker.checkInitialised(place, value, kNoUndef);
  return value;
}

/// What the metadata of a load says.
llvm::AttributeSet attributesOf(const llvm::LoadInst& load) {
  llvm::AttrBuilder builder(load.getContext());
  builder.addFromEquivalentMetadata(load);
  builder.removeAttribute(Attribute::Range);
  return llvm::AttributeSet::get(load.getContext(), builder);
}

}  // namespace

void examineAttributes(Marker& marker, const llvm::Function& function) {
  if (function.isDeclaration())
    return;
  examine(marker, function.getEntryBlock().front(), function.getAttributes());
  for (const llvm::Instruction& instruction : instructions(function))
    examine(marker, instruction);
}

void checkParameters(Marker& marker, llvm::Function& function) {
  for (llvm::Argument& parameter : function.args()) {
    const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(parameter.uses()));
    const llvm::AttributeSet attributes =
        function.getAttributes().getParamAttrs(parameter.getArgNo());
    if (function.isDeclaration() || attributes.hasAttribute(Attribute::ByVal))
      continue;
    llvm::Value* held = holdTo(marker, &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(),
                               &parameter, attributes);
    for (llvm::Use* use : uses)
      use->set(held);
  }
}

void checkOperands(Marker& marker, llvm::Instruction& instruction) {
  const llvm::Function& function = *instruction.getFunction();
  llvm::IRBuilder<> builder(&instruction);
  if (isa<llvm::ReturnInst>(instruction)) {
    marker.check(&instruction, builder.getInt1(function.doesNotReturn()), kNoReturn);
    for (llvm::Use& result : instruction.operands())
      result.set(holdTo(marker, &instruction, result, function.getAttributes().getRetAttrs()));
  }
  auto* call = dyn_cast<llvm::CallInst>(&instruction);
  if (!call || call->isInlineAsm() || isa<llvm::IntrinsicInst>(call))
    return;
  const auto* callee = dyn_cast<llvm::Function>(call->getCalledOperand());
  marker.check(call,
               builder.getInt1(callee && (callee->getCallingConv() != call->getCallingConv() ||
                                          callee->getFunctionType() != call->getFunctionType())),
               kConvention);
  for (llvm::Use& argument : call->args()) {
    const unsigned position = argument.getOperandNo();
    llvm::AttributeSet attributes = call->getAttributes().getParamAttrs(position);
    if (call->paramHasAttr(position, Attribute::NoUndef))
      attributes = attributes.addAttribute(call->getContext(), Attribute::NoUndef);
    if (!call->isByValArgument(position))
      argument.set(holdTo(marker, call, argument, attributes));
  }
}

llvm::Value* checkResult(Marker& marker, llvm::Instruction& instruction, llvm::Value* result,
                         llvm::Instruction* place) {
  const llvm::MDNode* ranges = instruction.getMetadata(llvm::LLVMContext::MD_range);
  if (const auto* load = dyn_cast<llvm::LoadInst>(&instruction))
    return holdTo(marker, place, result, attributesOf(*load), ranges);
  if (const auto* call = dyn_cast<llvm::CallInst>(&instruction))
    return holdTo(marker, place, result, call->getAttributes().getRetAttrs(), ranges);
  return result;
}

void checkAssumption(Marker& marker, llvm::Instruction& instruction) {
  auto* assumption = dyn_cast<llvm::AssumeInst>(&instruction);
  if (!assumption)
    return;
  llvm::IRBuilder<> builder(assumption);
  marker.check(assumption, builder.CreateNot(assumption->getArgOperand(0)), kAssumption);
  for (unsigned index = 0; index < assumption->getNumOperandBundles(); ++index) {
    const llvm::OperandBundleUse bundle = assumption->getOperandBundleAt(index);
    if (bundle.getTagName() != "align" || bundle.Inputs.size() != 2) {
      marker.doubt(instruction, "assumption", "nothing checks what this assumes");
      continue;
    }
    llvm::Value* address = builder.CreatePtrToInt(bundle.Inputs[0], bundle.Inputs[1]->getType());
    marker.check(assumption, builder.CreateIsNotNull(builder.CreateURem(address, bundle.Inputs[1])),
                 kAssumption);
  }
}

}  // namespace gpu_reduce::cxx
