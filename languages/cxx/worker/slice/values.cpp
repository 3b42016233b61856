#include "languages/cxx/worker/slice/values.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>

#include "languages/cxx/worker/slice/calls.h"
#include "languages/cxx/worker/slice/flatten.h"

namespace gpu_reduce::cxx::slice {
namespace {

using llvm::Instruction;
using Form = Expression::Form;

constexpr CType kBool{CType::Kind::Bool}, kIndex{CType::Kind::Signed, 64};

/// What the text may hold beside the names of the toolkit's functions.
constexpr const char* kReserved =
    "threadIdx blockIdx blockDim gridDim warpSize printf memcpy memset fabs fabsf fma fmaf sqrt "
    "sqrtf fmod fmodf min max abs main this";

/// The identifier that the source had for a value, or that Clang has made up from one.
llvm::StringRef wishOf(const llvm::Value& value, std::string& storage) {
  llvm::StringRef name = value.getName();
  if (isa<llvm::GlobalValue>(value)) {
    llvm::ItaniumPartialDemangler demangler;
    storage = name.str();
    const bool isFunction = !demangler.partialDemangle(storage.c_str()) && demangler.isFunction();
    const std::unique_ptr<char, void (*)(void*)> base(
        isFunction ? demangler.getFunctionBaseName(nullptr, nullptr) : nullptr, std::free);
    name = storage = base ? base.get() : llvm::demangle(storage);
    name = name.substr(name.find_last_of(":.") + 1);
  } else if (!name.consume_front(llvm::StringRef(&kNamed, 1)) &&
             !isa<llvm::Argument, llvm::AllocaInst>(value) &&
             !(isa<llvm::PHINode>(value) && name.contains(".0"))) {
    return "v";
  }
  name =
      name.take_while([](char letter) { return llvm::isAlnum(letter) || letter == '_'; }).trim('_');
  return name.empty() || llvm::isDigit(name[0]) || name == "retval" ? "v" : name;
}

const llvm::BasicBlock* blockOfUse(const llvm::Use& use) {
  const auto* phi = dyn_cast<llvm::PHINode>(use.getUser());
  return phi ? phi->getIncomingBlock(use) : llvm::cast<Instruction>(use.getUser())->getParent();
}

bool mayFold(const Instruction& instruction) {
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  return instruction.hasOneUse() &&
         blockOfUse(*instruction.use_begin()) == instruction.getParent() &&
         !instruction.mayHaveSideEffects() && !(call && needsStatement(*call)) &&
         !isa<llvm::PHINode, llvm::AllocaInst, llvm::ExtractValueInst>(instruction) &&
         (!instruction.getName().starts_with(kNamed) ||
          isa<llvm::PHINode>(instruction.user_back()));
}

std::string_view symbolOf(unsigned opcode) {
  switch (opcode) {
    case Instruction::Add:
    case Instruction::FAdd: return "+";
    case Instruction::Sub:
    case Instruction::FSub: return "-";
    case Instruction::Mul:
    case Instruction::FMul: return "*";
    case Instruction::UDiv:
    case Instruction::SDiv:
    case Instruction::FDiv: return "/";
    case Instruction::URem:
    case Instruction::SRem: return "%";
    case Instruction::Shl: return "<<";
    case Instruction::LShr:
    case Instruction::AShr: return ">>";
    case Instruction::And: return "&";
    case Instruction::Or: return "|";
    case Instruction::Xor: return "^";
    default: cannotExpress(Instruction::getOpcodeName(opcode));
  }
}

Expression prefixed(const char* symbol, const Expression& operand) {
  return {symbol + operand.as(operand.text.starts_with('-') ? Form::Postfix : Form::Prefix),
          operand.type, Form::Prefix};
}

}  // namespace

Values::Values(const Signatures& signatures, Vocabulary& vocabulary)
    : signatures_(signatures), vocabulary_(vocabulary), types_(signatures) {
  for (const llvm::StringRef name : llvm::split(kReserved, ' '))
    taken_[name] = 0;
  for (const auto& entry : signatures)
    taken_[entry.second.name] = 0;
}

void Values::fold(const llvm::Function& function) {
  constexpr unsigned kDeepest = 3;
  struct Place {
    unsigned depth = 0;
    unsigned writesAfter = 0;  ///< In its block, from the statement that it stands in on.
  };
  for (const llvm::BasicBlock& block : function) {
    llvm::DenseMap<const llvm::User*, Place> places;
    unsigned writes = 0;
    for (const Instruction& instruction : llvm::reverse(block)) {
      const bool isFoldable = mayFold(instruction);
      const Place user = isFoldable && !isa<llvm::PHINode>(instruction.user_back())
                             ? places.lookup(instruction.user_back())
                             : Place();
      const unsigned depth =
          user.depth + !isa<llvm::CastInst, llvm::GetElementPtrInst>(instruction);
      writes += instruction.mayWriteToMemory();
      const bool folds = isFoldable && depth <= kDeepest &&
                         (!instruction.mayReadFromMemory() || user.writesAfter == writes);
      places[&instruction] = folds ? Place{depth, user.writesAfter} : Place{0, writes};
      if (folds || !coordinateOf(instruction).empty())
        folded_.insert(&instruction);
    }
  }
}

std::string Values::freshName(llvm::StringRef wish) {
  std::string name = wish.str();
  while (!taken_.try_emplace(name, 0).second)
    name = fmt::format("{}{}{}", wish.str(), llvm::isDigit(wish.back()) ? "_" : "", ++taken_[wish]);
  return name;
}

const std::string& Values::nameOf(const llvm::Value& value) {
  const auto [entry, isNew] = names_.try_emplace(&value);
  if (std::string storage; isNew)
    entry->second = freshName(wishOf(value, storage));
  if (const auto* global = dyn_cast<llvm::GlobalValue>(&value))
    globals_.insert(global);
  return entry->second;
}

std::optional<uint64_t> Values::lengthOf(const llvm::Value& variable) {
  const auto* local = dyn_cast<llvm::AllocaInst>(&variable);
  const auto* global = dyn_cast<llvm::GlobalVariable>(&variable);
  if (local && !local->isStaticAlloca())
    cannotExpress("alloca");
  const uint64_t bytes = local ? *local->getAllocationSize(local->getDataLayout())
                               : global->getDataLayout().getTypeAllocSize(global->getValueType());
  const uint64_t length = bytes / typeOf(variable).pointee().bytes();
  return length == 1 ? std::nullopt : std::optional(length);
}

Expression Values::addressOf(const llvm::Value& variable) {
  const auto* global = dyn_cast<llvm::GlobalVariable>(&variable);
  if (llvm::StringRef text; global && global->hasPrivateLinkage() &&
                            llvm::getConstantStringInfo(global, text) &&
                            global->getName().starts_with("."))
    return {stringLiteral(text), CType{CType::Kind::Void}.pointer()};
  const std::string& name = nameOf(variable);
  return lengthOf(variable) ? Expression{name, typeOf(variable), Form::Postfix, name + "[0]"}
                            : Expression{"&" + name, typeOf(variable), Form::Prefix, name};
}

Expression Values::of(const llvm::Value& value) {
  if (isa<llvm::AllocaInst, llvm::GlobalVariable>(value))
    return addressOf(value);
  if (isa<llvm::GlobalValue>(value))
    cannotExpress("the address of " + value.getName());
  if (isa<llvm::ConstantExpr>(value) || isFolded(value))
    return compute(llvm::cast<llvm::User>(value));
  if (const auto* constant = dyn_cast<llvm::Constant>(&value))
    return literal(*constant, CType::of(*value.getType(), /*isSigned=*/true));
  return {nameOf(value), typeOf(value)};
}

Expression Values::as(const llvm::Value& value, CType type) {
  const auto* constant = dyn_cast<llvm::ConstantData>(&value);
  return constant ? literal(*constant, type) : of(value).to(type);
}

std::string Values::assignedTo(const llvm::Value& value, CType type) {
  return (isa<llvm::ConstantData>(value) ? as(value, type) : of(value)).assignedTo(type);
}

Expression Values::object(const llvm::Value& pointer, CType type, bool isVolatile) {
  const Expression address = of(pointer);
  const CType element = address.type.pointee();
  const bool fits =
      element.withSign(false) == type.withSign(false) || (element.stars > 0 && type.stars > 0);
  if (isVolatile)
    return {fmt::format("*({} volatile*){}", type.spelling(), address.as(Form::Prefix)), type,
            Form::Prefix};
  return (fits ? address : address.to(type.pointer())).dereferenced();
}

Expression Values::compute(const llvm::User& operation) {
  const unsigned opcode = llvm::Operator::getOpcode(&operation);
  if (Instruction::isBinaryOp(opcode))
    return arithmetic(operation);
  if (Instruction::isCast(opcode))
    return conversion(operation);
  switch (opcode) {
    case Instruction::FNeg: return prefixed("-", of(*operation.getOperand(0)));
    case Instruction::Freeze: return of(*operation.getOperand(0));
    case Instruction::ICmp:
    case Instruction::FCmp: return comparison(llvm::cast<llvm::CmpInst>(operation));
    case Instruction::Select: return choice(llvm::cast<llvm::SelectInst>(operation));
    case Instruction::GetElementPtr: return step(llvm::cast<llvm::GEPOperator>(operation));
    case Instruction::Call: return callOf(llvm::cast<llvm::CallInst>(operation), *this);
    case Instruction::Load:
      return object(*operation.getOperand(0), typeOf(operation),
                    !llvm::cast<llvm::LoadInst>(operation).isSimple());
    default: cannotExpress(Instruction::getOpcodeName(opcode));
  }
}

Expression Values::arithmetic(const llvm::User& operation) {
  const unsigned opcode = llvm::Operator::getOpcode(&operation);
  const llvm::Value &left = *operation.getOperand(0), &right = *operation.getOperand(1);
  const auto* constant = dyn_cast<llvm::ConstantInt>(&right);
  const CType type = typeOf(operation);
  if (opcode == Instruction::FRem)
    return {vocabulary_.libraryCall(fmt::format("fmod{}({}, {})", type.bits == 32 ? "f" : "",
                                                of(left).text, of(right).text)),
            type};

  // C computes in `int` what is narrower, where a product of unsigned numbers could overflow.
  const bool isNarrow = type.kind == CType::Kind::Bool || (type.isInteger() && type.bits < 32);
  const CType wide = isNarrow ? CType{CType::Kind::Signed, 32} : type;
  if (opcode == Instruction::Xor && constant && constant->isMinusOne())
    return type.kind == CType::Kind::Bool
               ? prefixed("!", of(left))
               : Expression{"~" + as(left, type).as(Form::Prefix), wide, Form::Prefix}.to(type);
  if (type.kind == CType::Kind::Bool && !Instruction::isBitwiseLogicOp(opcode))
    cannotExpress("arithmetic on single bits");
  const bool mayOverflow = isNarrow && (opcode == Instruction::Mul || opcode == Instruction::Shl);
  const Expression first = mayOverflow ? as(left, type).to(wide.withSign(false)) : as(left, type);
  const Expression second = !Instruction::isShift(opcode) ? as(right, type)
                            : constant ? Expression{std::to_string(constant->getLimitedValue())}
                                       : of(right);
  return infix(first, symbolOf(opcode), second, type.kind == CType::Kind::Bool ? type : wide)
      .to(type);
}

Expression Values::comparison(const llvm::CmpInst& comparison) {
  using enum llvm::CmpInst::Predicate;
  const llvm::Value &left = *comparison.getOperand(0), &right = *comparison.getOperand(1);
  CType type = typeOf(isa<llvm::ConstantData>(left) ? right : left);
  if (comparison.isIntPredicate() && !comparison.isEquality())
    type = type.withSign(comparison.isSigned());
  const Expression a = as(left, type), b = as(right, type);
  const auto test = [&](std::string_view symbol) { return infix(a, symbol, b, kBool); };
  const auto either = [](const Expression& one, const Expression& other) {
    return infix(one, "||", other, kBool);
  };

  // But for !=, the operators of C are false for a NaN.
  const llvm::CmpInst::Predicate given = comparison.getPredicate();
  const bool isInverted = llvm::CmpInst::isUnordered(given) && given != FCMP_UNE;
  const llvm::CmpInst::Predicate predicate = isInverted ? comparison.getInversePredicate() : given;
  const llvm::StringRef name = llvm::CmpInst::getPredicateName(predicate).take_back(2);
  const Expression result = predicate == FCMP_ONE ? either(test("<"), test(">"))
                            : predicate == FCMP_ORD
                                ? either(test("<"), test(">="))
                                : test(llvm::StringSwitch<std::string_view>(name)
                                           .Case("eq", "==")
                                           .Case("ne", "!=")
                                           .Case("lt", "<")
                                           .Case("le", "<=")
                                           .Case("gt", ">")
                                           .Default(">="));
  return isInverted ? prefixed("!", result) : result;
}

Expression Values::conversion(const llvm::User& operation) {
  const llvm::Value& operand = *operation.getOperand(0);
  const CType to = typeOf(operation), from = CType::of(*operand.getType());
  switch (llvm::Operator::getOpcode(&operation)) {
    case Instruction::AddrSpaceCast: return of(operand);
    case Instruction::SExt:
      return from == kBool
                 ? prefixed("-", of(operand).to(CType{CType::Kind::Signed, std::max(to.bits, 32U)}))
                       .to(to)
                 : as(operand, from.withSign(true)).to(to);
    case Instruction::SIToFP: return as(operand, from.withSign(true)).to(to);
    case Instruction::ZExt:
    case Instruction::UIToFP: return as(operand, from).to(to);
    case Instruction::Trunc:
      return to == kBool ? infix(of(operand), "&", {"1"}, from).to(to) : of(operand).to(to);
    case Instruction::PtrToInt: return of(operand).to(kIndex.withSign(to.isSigned())).to(to);
    case Instruction::IntToPtr:
      return (from.bits == 64 ? of(operand) : as(operand, from).to(kIndex)).to(to);
    case Instruction::BitCast: {
      const bool toFloat = to.kind == CType::Kind::Float;
      const char* name = to.bits == 32
                             ? (toFloat ? "__int_as_float" : "__float_as_int")
                             : (toFloat ? "__longlong_as_double" : "__double_as_longlong");
      return Expression{fmt::format("{}({})", name, of(operand).text), to.withSign(true)}.to(to);
    }
    default: return of(operand).to(to);
  }
}

Expression Values::choice(const llvm::SelectInst& select) {
  const CType type = typeOf(select);
  const Expression condition = of(*select.getCondition()), yes = as(*select.getTrueValue(), type),
                   no = as(*select.getFalseValue(), type);
  if (no.text == "false")
    return infix(condition, "&&", yes, type);
  if (yes.text == "true")
    return infix(condition, "||", no, type);
  return {fmt::format("{} ? {} : {}", condition.as(Form::Prefix), yes.as(Form::Prefix),
                      no.as(Form::Prefix)),
          type, Form::Infix};
}

Expression Values::step(const llvm::GEPOperator& step) {
  const CType type = typeOf(step);
  const auto size = static_cast<int64_t>(type.pointee().bytes());
  const auto [strides, offset] = offsetOf(step);
  const bool isSimple = strides.size() == 1 && offset == 0 && strides[0].second == size;

  std::optional<Expression> index;
  const auto add = [&](const Expression& term) {
    index = index ? infix(*index, "+", term, kIndex) : term;
  };
  for (const auto& [value, stride] : strides) {
    // A subscript extends its index by itself.
    const auto* extension =
        isSimple && isFolded(*value) && isa<llvm::SExtInst, llvm::ZExtInst>(value)
            ? llvm::cast<llvm::CastInst>(value)
            : nullptr;
    const Expression term =
        extension ? as(*extension->getOperand(0),
                       CType::of(*extension->getSrcTy(), isa<llvm::SExtInst>(extension)))
                  : as(*value, CType::of(*value->getType(), /*isSigned=*/true)).to(kIndex);
    add(stride == size ? term : infix(term, "*", {std::to_string(stride / size)}, kIndex));
  }
  if (offset != 0)
    add({std::to_string(offset / size), kIndex, Form::Prefix});

  Expression base = as(*step.getPointerOperand(), type);
  if (!index)
    return base;
  Expression address = infix(base, "+", *index, type);
  address.object = fmt::format("{}[{}]", base.as(Form::Postfix), index->text);
  return address;
}

}  // namespace gpu_reduce::cxx::slice
