#include "languages/ptx/interpreter/decoder.h"

#include <ranges>

#include "languages/ptx/interpreter/instructions/families.h"
#include "languages/ptx/interpreter/specials.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

using Kind = Operand::Kind;

struct Family {
  std::string_view opcode;
  Behaviour (*decode)(Decoder&);
};

/// Any other opcode has to be an Operation.
constexpr Family kFamilies[] = {
    {"mov", decodeMove},
    {"bra", decodeBranch},
    {"brx", decodeBranchTable},
    {"exit", decodeExit},
    {"trap", decodeTrap},
    {"nanosleep", decodeSleep},
    {"call", decodeCall},
    {"ret", decodeReturn},
    {"alloca", decodeAlloca},
    {"stacksave", decodeStackSave},
    {"stackrestore", decodeStackRestore},
    {"ld", decodeLoad},
    {"ldu", decodeLoad},
    {"st", decodeStore},
    {"prefetch", decodeHint},
    {"prefetchu", decodeHint},
    {"applypriority", decodeHint},
    {"setmaxnreg", decodeSetRegisters},
    {"griddepcontrol", decodeHint},
    {"createpolicy", decodeCreatePolicy},
    {"cvta", decodeConvertAddress},
    {"isspacep", decodeIsSpace},
    {"mapa", decodeMapAddress},
    {"getctarank", decodeRankOfAddress},
    {"atom", decodeAtomic},
    {"red", decodeAtomic},
    {"fence", decodeFence},
    {"membar", decodeFence},
    {"bar", decodeBarrier},
    {"barrier", decodeBarrier},
    {"mbarrier", decodeMemoryBarrier},
    {"cp", decodeAsyncCopy},
    {"tensormap", decodeTensorMap},
    {"shfl", decodeShuffle},
    {"vote", decodeVote},
    {"match", decodeMatch},
    {"redux", decodeReduce},
    {"elect", decodeElect},
    {"activemask", decodeActiveMask},
    {"ldmatrix", decodeLoadMatrix},
    {"stmatrix", decodeStoreMatrix},
    {"wmma", decodeWarpMatrix},
    {"wgmma", decodeWarpgroupMatrix},
    {"check", decodeCheck},
    {"tolerate", decodeTolerate},
    {"poison", decodePoison},
    {"spread", decodeSpread},
    {"freeze", decodeFreeze},

};

constexpr size_t kMostModifiers = 63;

}  // namespace

void decodeGuard(Machine& machine, Routine& routine, Step& step) {
  Decoder decoder(machine, routine, step);
  const Operand& guard = *step.instruction->guard;
  decoder.require(guard.is(Kind::Register));
  step.guard = decoder.source(guard, kPredicate);
}

void decode(Machine& machine, Routine& routine, Step& step) {
  Decoder decoder(machine, routine, step);
  decoder.require(step.instruction->modifiers.size() <= kMostModifiers);
  step.inputs.clear();
  step.outputs.clear();
  const std::string_view opcode = step.instruction->opcode;
  const Family* family = std::ranges::find_if(kFamilies, [opcode](const Family& candidate) {
    return opcode.starts_with(candidate.opcode.front()) && opcode == candidate.opcode;
  });
  Behaviour run = family != std::end(kFamilies) ? family->decode(decoder) : decodeCompute(decoder);
  decoder.require(decoder.allTaken());

  step.run = std::move(run);
  step.contended = machine.contention.reads.contains(step.instruction);
  if (machine.inputs.size() < step.inputs.size())
    machine.inputs.resize(step.inputs.size());
  if (machine.outputs.size() < step.outputs.size())
    machine.outputs.resize(step.outputs.size());
}

bool Decoder::take(std::string_view modifier) {
  uint64_t found = 0;
  for (size_t index = 0; index < instruction.modifiers.size(); ++index)
    if (instruction.modifiers[index] == modifier)
      found |= uint64_t{1} << index;
  taken_ |= found;
  return found != 0;
}

std::optional<size_t> Decoder::takeOne(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view& modifier : modifiers)
    if (take(modifier))
      return &modifier - modifiers.begin();
  return std::nullopt;
}

void Decoder::takeAny(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers)
    take(modifier);
}

Type Decoder::takeType() {
  for (const std::string_view modifier : instruction.modifiers | std::views::reverse) {
    if (const std::optional<Type> type = typeNamed(modifier)) {
      require(type->bits <= 64 && type->kind != Type::Kind::Opaque);
      take(modifier);
      return *type;
    }
  }
  unsupported(machine, instruction);
}

Space Decoder::takeSpace() {
  for (const std::string_view modifier : instruction.modifiers) {
    if (const std::optional<Space> space = spaceNamed(modifier)) {
      require(space != Space::Register && space != Space::Texture);
      take(modifier);
      return *space;
    }
  }
  return Space::Generic;
}

std::optional<Scope> Decoder::takeScope() {
  if (take("cta"))
    return Scope::Block;
  if (take("cluster"))
    return Scope::Cluster;
  if (takeOne({"gpu", "sys"}))
    return Scope::Device;
  return std::nullopt;
}

unsigned Decoder::takeVectorWidth() {
  const std::optional<size_t> found = takeOne({"v2", "v4", "v8"});
  return found ? 2U << *found : 1;
}

std::pair<Type, unsigned> Decoder::takeElements() {
  if (take("b128"))
    return {kDoubleWord, 2};
  const Type type = takeType();
  return {type, takeVectorWidth()};
}

bool Decoder::allTaken() const { return (~taken_ & lowBits(instruction.modifiers.size())) == 0; }

const Operand& Decoder::operand(size_t index) const {
  require(index < operandCount());
  return instruction.operands[index];
}

uint64_t Decoder::constant(size_t index) const {
  require(operand(index).is(Kind::Integer));
  return operand(index).bits;
}

uint32_t Decoder::registerOf(const Operand& operand) const {
  const Register& reg = routine.function().registers[operand.index];
  require(reg.type.bits <= 64);
  // The selector of a scalar, as in video instructions, is the operation's business.
  if (reg.vectorWidth == 1)
    return operand.index;
  require(operand.selector.size() == 1);
  const size_t element = std::string_view("xyzwrgba").find(operand.selector);
  require(element != std::string_view::npos && element % 4 < reg.vectorWidth);
  return routine.elementOf(operand.index, element % 4);
}

Source Decoder::variableSource(const Operand& operand) const {
  if (const Allocation* onStack = routine.variable(operand.index))
    return {.kind = Source::Kind::Stack, .bits = onStack->base + operand.bits};
  const std::optional<uint64_t> address = machine.memory.addressOf(operand.index);
  require(address.has_value());
  return {.bits = *address + operand.bits};
}

Source Decoder::source(const Operand& operand, Type type) {
  const bool negated = operand.negated && type.isPredicate();
  switch (operand.kind) {
    case Kind::Register:
      return {.kind = Source::Kind::Register,
              .negated = negated,
              .index = registerOf(operand),
              .bits = operand.bits};
    case Kind::Variable: return variableSource(operand);
    case Kind::Function: return {.bits = codeAddress(operand.index)};
    case Kind::Integer:
    case Kind::Float32:
    case Kind::Float64: return {.negated = negated, .bits = constantAs(operand, type)};
    case Kind::Special:
      if (const std::optional<uint32_t> special = specialNamed(operand.text)) {
        step.varies |= isTimer(*special);
        return {.kind = Source::Kind::Special, .index = *special};
      }
      [[fallthrough]];
    default: unsupported(machine, instruction);
  }
}

Target Decoder::target(const Operand& operand) const {
  if (operand.is(Kind::Sink))
    return {};
  require(operand.is(Kind::Register));
  return {registerOf(operand), routine.function().registers[operand.index].type.bits};
}

void Decoder::outputPair(const Operand& operand) {
  const bool isPair = operand.is(Kind::Pair) && operand.parts.size() == 2;
  output(isPair ? operand.parts[0] : operand);
  step.outputs.push_back(isPair ? target(operand.parts[1]) : Target{});
}

unsigned Decoder::piecesOf(const Operand& operand) const {
  return operand.is(Kind::Register) && operand.selector.empty()
             ? interpreter::piecesOf(routine.function().registers[operand.index])
             : 1;
}

void Decoder::inputs(const Operand& operand, Type type, unsigned count) {
  const size_t before = step.inputs.size();
  if (count > 1 && piecesOf(operand) == count)
    for (unsigned element = 0; element < count; ++element)
      step.inputs.push_back(
          {.kind = Source::Kind::Register, .index = routine.elementOf(operand.index, element)});
  else if (operand.is(Kind::Vector))
    for (const Operand& part : operand.parts)
      input(part, type);
  else
    input(operand, type);
  require(step.inputs.size() == before + count);
}

void Decoder::outputs(const Operand& operand, unsigned count) {
  const size_t before = step.outputs.size();
  if (count > 1 && piecesOf(operand) == count)
    for (unsigned element = 0; element < count; ++element)
      step.outputs.push_back(
          {routine.elementOf(operand.index, element),
           std::min<uint32_t>(routine.function().registers[operand.index].type.bits, 64)});
  else if (operand.is(Kind::Vector))
    for (const Operand& part : operand.parts)
      output(part);
  else
    output(operand);
  require(step.outputs.size() == before + count);
}

void Decoder::address(const Operand& operand, Space space) {
  require(operand.is(Kind::Address) && operand.parts.size() <= (operand.isElement ? 2 : 1));
  Source address;
  if (!operand.parts.empty()) {
    const Operand& base = operand.parts[0];
    address = source(base, kDoubleWord);
    if (space == Space::Generic && base.is(Kind::Variable)) {
      const bool onStack = address.kind == Source::Kind::Stack;
      address.bits += windowOf(onStack ? Space::Local : machine.module.variables[base.index].space);
    }
  }
  address.bits += operand.bits;
  if (operand.parts.size() == 2) {
    const Variable& array = machine.module.variables[operand.parts[0].index];
    require(operand.parts[1].is(Kind::Register));
    address = {.kind = Source::Kind::Register,
               .scale = static_cast<uint8_t>(array.type.bytes() * array.vectorWidth),
               .isInFrame = address.kind == Source::Kind::Stack,
               .index = registerOf(operand.parts[1]),
               .bits = address.bits};
  }
  step.inputs.push_back(address);
}

}  // namespace gpu_reduce::ptx::interpreter
