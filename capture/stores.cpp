#include "capture/stores.h"

#include <llvm/ADT/STLExtras.h>

#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

using ptx::Instruction;
using ptx::Operand;
using ptx::Space;

constexpr std::string_view kStores[] = {"st", "atom", "red"};
constexpr std::string_view kMoves[] = {"mov", "selp", "prmt", "shfl"};

std::optional<Element> floatOf(const Instruction& instruction) {
  const std::vector<ptx::Type> types = instruction.types();
  if (types.empty() || types[0].kind != ptx::Type::Kind::Float)
    return std::nullopt;
  return elementNamed(types[0].name.substr(0, types[0].name.find('x')));
}

std::optional<uint32_t> firstRegister(const Operand& operand) {
  if (operand.is(Operand::Kind::Register))
    return operand.index;
  return operand.is(Operand::Kind::Vector) ? firstRegister(operand.parts[0]) : std::nullopt;
}

bool defines(const Instruction& instruction, uint32_t reg) {
  bool found = false;
  if (!instruction.operands.empty() && !instruction.operands[0].is(Operand::Kind::Address))
    forEachPart(instruction.operands[0], [&](const Operand& part) {
      found |= part.is(Operand::Kind::Register) && part.index == reg;
    });
  return found;
}

/// LLVM stores floats as plain bits. So this walks up the text to what computed the stored value,
/// through moves and shared memory.
std::optional<Element> floatStoredBy(const ptx::Function& function, const Instruction& store) {
  std::optional<uint32_t> reg = firstRegister(store.operands.back());
  bool inShared = false;
  for (const Instruction* at = &store; (reg || inShared) && at-- != function.instructions.data();) {
    const bool isSource = inShared ? at->opcode.starts_with("st") && at->space() == Space::Shared
                                   : defines(*at, *reg);
    if (!isSource)
      continue;
    if (const std::optional<Element> type = floatOf(*at))
      return type;
    const bool moves = inShared || llvm::is_contained(kMoves, at->opcode);
    reg = moves ? firstRegister(at->operands[1]) : std::nullopt;
    inShared = at->opcode.starts_with("ld") && at->space() == Space::Shared;
  }
  return std::nullopt;
}

}  // namespace

Element typeMovedBy(const ptx::Module& module, const Instruction& access) {
  std::optional<Element> real = floatOf(access);
  for (const ptx::Function& function : module.functions)
    if (const std::span<const Instruction> body = function.instructions;
        !real && llvm::is_contained(kStores, access.opcode) && !body.empty() &&
        !std::less()(&access, &body.front()) && !std::less()(&body.back(), &access))
      real = floatStoredBy(function, access);
  const std::vector<ptx::Type> types = access.types();
  return real.value_or(unsignedOf(types.empty() ? 4 : std::min(types[0].bytes(), 8U)));
}

std::optional<Element> floatStoredIn(const ptx::Module& module) {
  for (const ptx::Function& function : module.functions)
    for (const Instruction& instruction : function.instructions) {
      const bool stores =
          llvm::is_contained(kStores, instruction.opcode) || instruction.has("store");
      if (stores && (instruction.space() == Space::Global || instruction.space() == Space::Generic))
        if (const Element type = typeMovedBy(module, instruction); isFloat(type))
          return type;
    }
  return std::nullopt;
}

}  // namespace gpu_reduce::capture
