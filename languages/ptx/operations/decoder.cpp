#include "languages/ptx/operations/decoder.h"

namespace gpu_reduce::ptx {

namespace {

/// Each half of a packed result comes from that half of the packed inputs. A conversion that
/// `packs` two scalars puts the first in the upper half.
Propagate propagateByHalves(const Operation& operation, bool packs) {
  std::vector<std::array<uint64_t, 2>> sources;
  for (const Slot& input : operation.inputs) {
    const uint64_t all = lowBits(input.type.bits), lower = lowBits(input.type.bits / 2);
    if (input.type.elements == 2)
      sources.push_back({lower, all ^ lower});
    else if (packs && sources.size() < 2)
      sources.push_back({sources.empty() ? 0 : all, sources.empty() ? all : 0});
    else
      sources.push_back({all, all});
  }
  return [sources, half = operation.outputs[0].type.bits / 2](const Values&, Values& masks) {
    for (size_t input = 0; input < sources.size(); ++input)
      for (unsigned lane = 0; lane < kLanes; ++lane)
        for (const unsigned which : {0, 1})
          if (((*masks.inputs[input])[lane] & sources[input][which]) != 0)
            (*masks.outputs[0])[lane] |= lowBits(half) << which * half;
  };
}

}  // namespace

bool isOneOf(std::string_view word, std::string_view words) {
  for (size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

Modifiers::Modifiers(const Instruction& instruction) {
  require(instruction.modifiers.size() < 32);
  if (failed_)
    return;
  names_ = instruction.modifiers;
  untaken_ = lowBits(names_.size());
}

std::string_view Modifiers::takeOneOf(std::string_view choices) {
  for (size_t i = 0; i < names_.size(); ++i) {
    if (bitAt(untaken_, i) && isOneOf(names_[i], choices)) {
      untaken_ &= ~(1U << i);
      return names_[i];
    }
  }
  return {};
}

std::string_view Modifiers::expect(std::string_view choices) {
  const std::string_view found = takeOneOf(choices);
  require(!found.empty());
  return found;
}

Type Modifiers::expectType(std::string_view choices) {
  const std::optional<Type> type = typeNamed(takeOneOf(choices));
  require(type.has_value());
  return type.value_or(kB32);
}

Decoder::Decoder(const Instruction& instruction, const Function& function)
    : Modifiers(instruction), instruction_(instruction), function_(function) {
  operation_.inputs.reserve(instruction.operands.size());
}

const Operand& Decoder::peek() const {
  static const Operand kSink;
  return operandsLeft() > 0 ? instruction_.operands[next_] : kSink;
}

const Operand& Decoder::nextOperand() {
  const Operand& operand = peek();
  require(operandsLeft() > 0);
  if (operandsLeft() > 0)
    ++next_;
  return operand;
}

void Decoder::operands(Type result, std::initializer_list<Type> sources) {
  output(result);
  for (const Type& source : sources)
    input(source);
}

void Decoder::operands(Type type, unsigned sources) {
  output(type);
  for (unsigned i = 0; i < sources; ++i)
    input(type);
}

bool Decoder::isScalar(const Operand& operand) const {
  if (!operand.is(Operand::Kind::Register))
    return operand.parts.empty();
  const Register& reg = function_.registers[operand.index];
  if (reg.vectorWidth > 1)
    return !operand.selector.empty();
  return reg.type.bits <= 64 && (allowsSelectors_ || operand.selector.empty());
}

void Decoder::output(const Operand& operand, Type type) {
  require(operand.is(Operand::Kind::Register) || operand.is(Operand::Kind::Sink));
  require(isScalar(operand) && !operand.negated);
  operation_.outputs.push_back({&operand, type});
}

void Decoder::input(const Operand& operand, Type type) {
  require(isScalar(operand) && !operand.is(Operand::Kind::Sink));
  require(!operand.negated || type.isPredicate() || allowsSelectors_);
  operation_.inputs.push_back({&operand, type});
}

void Decoder::outputVector(Type type, size_t size) {
  const Operand& vector = nextOperand();
  require(vector.is(Operand::Kind::Vector) && vector.parts.size() == size);
  for (const Operand& part : vector.parts)
    output(part, type);
}

void Decoder::inputVector(Type type, size_t size) {
  const Operand& vector = nextOperand();
  require(vector.is(Operand::Kind::Vector) && vector.parts.size() == size);
  for (const Operand& part : vector.parts)
    input(part, type);
}

unsigned Decoder::registerBits(const Operand& operand, Type type) const {
  return operand.is(Operand::Kind::Register) ? function_.registers[operand.index].type.bits
                                             : type.bits;
}

void Decoder::moveBits(const Compute& function, std::initializer_list<unsigned> controls) {
  compute(function);
  uint32_t isControl = 0;
  for (const unsigned position : controls)
    isControl |= 1U << position;
  const uint64_t all = lowBits(operation_.outputs.empty() ? 0 : operation_.outputs[0].type.bits);

  // The masks move just as the bits do, unless it is unknown where they move.
  propagate([function, isControl, all](const Values& values, Values& masks) {
    std::array<const LaneValues*, kMostInputs> inputs{};
    for (size_t i = 0; i < values.inputs.size(); ++i)
      inputs[i] = bitAt(isControl, i) ? values.inputs[i] : masks.inputs[i];
    Values moved{std::span(inputs).first(values.inputs.size()), masks.outputs, masks.mask};
    function(moved);

    for (size_t i = 0; i < values.inputs.size(); ++i)
      if (bitAt(isControl, i))
        for (unsigned lane = 0; lane < kLanes; ++lane)
          if ((*masks.inputs[i])[lane] != 0)
            (*masks.outputs[0])[lane] = all;
  });
}

std::optional<Operation> Decoder::finish() {
  if (!understood() || operandsLeft() > 0 || !operation_.compute)
    return std::nullopt;
  if (!operation_.propagate && operation_.outputs.size() == 1 &&
      operation_.outputs[0].type.elements == 2)
    operation_.propagate = propagateByHalves(operation_, opcode() == "cvt");
  return std::move(operation_);
}

}  // namespace gpu_reduce::ptx
