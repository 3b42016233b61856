// Takes an instruction apart into a Step. Whatever is left over or does not fit is unsupported.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "languages/ptx/interpreter/context.h"

namespace gpu_reduce::ptx::interpreter {

/// Fills in the guard of a step.
void decodeGuard(Machine& machine, Routine& routine, Step& step);

/// Fills in the rest.
void decode(Machine& machine, Routine& routine, Step& step);

constexpr Type kWord{"b32", Type::Kind::Bits, 32};
constexpr Type kDoubleWord{"b64", Type::Kind::Bits, 64};
constexpr Type kPredicate{"pred", Type::Kind::Predicate, 1};

class Decoder {
 public:
  Decoder(Machine& machine, Routine& routine, Step& step)
      : machine(machine), routine(routine), step(step), instruction(*step.instruction) {}

  Machine& machine;
  Routine& routine;
  Step& step;
  const Instruction& instruction;

  void require(bool condition) const {
    if (!condition)
      unsupported(machine, instruction);
  }

  /// Each of these uses up a modifier, if the instruction has it.
  bool take(std::string_view modifier);
  /// Returns the position of the one found among `modifiers`.
  std::optional<size_t> takeOne(std::initializer_list<std::string_view> modifiers);
  void takeAny(std::initializer_list<std::string_view> modifiers);
  Type takeType();
  Space takeSpace();
  std::optional<Scope> takeScope();
  /// The 4 of `.v4`; 1 for a scalar.
  unsigned takeVectorWidth();
  /// The type and the width of the vector, where `.b128` counts as two of `.b64`.
  std::pair<Type, unsigned> takeElements();
  void takeRest() { taken_ = ~uint64_t{0}; }
  bool allTaken() const;

  size_t operandCount() const { return instruction.operands.size(); }
  void requireOperands(size_t count) const { require(operandCount() == count); }
  const Operand& operand(size_t index) const;
  uint64_t constant(size_t index) const;

  /// Each of these appends to the step's inputs or outputs.
  void input(const Operand& operand, Type type) { step.inputs.push_back(source(operand, type)); }
  void output(const Operand& operand) { step.outputs.push_back(target(operand)); }
  /// `d` or `d|p`: always two outputs.
  void outputPair(const Operand& operand);
  /// `count` elements of a vector, or a scalar.
  void inputs(const Operand& operand, Type type, unsigned count);
  void outputs(const Operand& operand, unsigned count);
  /// `[a+4]`, as an address in `space`.
  void address(const Operand& operand, Space space);

  /// More than 1 for a whole register that is a vector, or has 128 bits.
  unsigned piecesOf(const Operand& operand) const;
  Source source(const Operand& operand, Type type);
  Target target(const Operand& operand) const;

 private:
  Source variableSource(const Operand& operand) const;
  uint32_t registerOf(const Operand& operand) const;

  uint64_t taken_ = 0;  ///< A bit for each modifier.
};

}  // namespace gpu_reduce::ptx::interpreter
