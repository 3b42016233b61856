#include "languages/ptx/effects.h"

#include <llvm/ADT/StringExtras.h>

#include <unordered_map>

namespace gpu_reduce::ptx {
namespace {

constexpr std::pair<Role, std::string_view> kOpcodes[] = {
    {Role::Compute,
     "abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos createpolicy cvt cvta div "
     "dp2a dp4a ex2 fma fns getctarank isspacep lg2 lop3 mad mad24 madc mapa max min mov mul mul24 "
     "neg not or popc prmt rcp rem rsqrt sad selp set setp shf shl shr sin slct sqrt sub subc "
     "szext tanh testp xor "
     "vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 "
     "vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4"},
    {Role::Exchange, "activemask elect match mma movmatrix redux shfl vote"},
    {Role::Load, "ld ldmatrix ldu suld suq tex tld4 txq"},
    {Role::Store, "red st stmatrix sust"},
    {Role::Atomic, "atom"},
    {Role::Barrier, "bar barrier fence membar nanosleep"},
    {Role::Branch, "bra brx"},
    {Role::Exit, "exit ret trap"},
    {Role::Call, "call"},
};

Role roleOf(std::string_view opcode) {
  static const auto roles = [] {
    std::unordered_map<std::string_view, Role> byOpcode;
    for (const auto& [role, opcodes] : kOpcodes)
      for (const llvm::StringRef name : llvm::split(opcodes, ' '))
        byOpcode[name] = role;
    return byOpcode;
  }();
  const auto role = roles.find(opcode);
  return role == roles.end() ? Role::Unknown : role->second;
}

bool hasResult(const Instruction& instruction, Role role) {
  if (instruction.operands.empty() || instruction.operands[0].is(Operand::Kind::Address))
    return false;
  switch (role) {
    case Role::Barrier: return instruction.has("red");
    case Role::Call: return instruction.operands[0].is(Operand::Kind::List);
    case Role::Store:
    case Role::Branch:
    case Role::Exit: return false;
    default: return true;
  }
}

}  // namespace

Effects effectsOf(const Instruction& instruction, const Function& function) {
  Effects effects{.role = roleOf(instruction.opcode)};
  effects.hasResult = hasResult(instruction, effects.role);
  effects.overwrites = !instruction.guard && effects.role != Role::Unknown;

  const auto read = [&](const Operand& part) {
    if (part.is(Operand::Kind::Register))
      effects.reads.push_back(part.index);
  };
  const auto write = [&](const Operand& part) {
    if (!part.is(Operand::Kind::Register))
      return;
    effects.writes.push_back(part.index);
    if (!part.selector.empty() && function.registers[part.index].vectorWidth > 1)
      effects.overwrites = false;
  };
  if (instruction.guard)
    read(*instruction.guard);
  for (const Operand& operand : instruction.operands) {
    const bool isResult = effects.hasResult && &operand == instruction.operands.data();
    if (isResult)
      forEachPart(operand, write);
    if (!isResult || effects.role == Role::Unknown)
      forEachPart(operand, read);
  }

  const std::string_view opcode = instruction.opcode;
  if (opcode == "addc" || opcode == "subc" || opcode == "madc")
    effects.reads.push_back(carryFlag(function));
  if (instruction.has("cc"))
    effects.writes.push_back(carryFlag(function));
  return effects;
}

}  // namespace gpu_reduce::ptx
