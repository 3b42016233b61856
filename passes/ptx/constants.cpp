// Makes constants and the offsets in addresses smaller.
#include <fmt/core.h>
#include <llvm/Support/MathExtras.h>

#include "passes/launch/passes.h"
#include "passes/ptx/passes.h"
#include "passes/ptx/values.h"

namespace gpu_reduce::ptx {
namespace {

Patch withOffset(const Program& program, const Operand& address, int64_t offset) {
  const std::string_view base = address.parts[0].text;
  return program.replace(
      address.text, offset == 0 ? fmt::format("[{}]", base) : fmt::format("[{}+{}]", base, offset));
}

const Operand* lastAddressIn(const Instruction& instruction) {
  const Operand* found = nullptr;
  for (const Operand& operand : instruction.operands)
    if (operand.is(Operand::Kind::Address) && operand.parts.size() == 1)
      found = &operand;
  return found;
}

}  // namespace

std::vector<Edit> simplifyConstants(const Program& program) {
  std::vector<Edit> edits;
  for (const Line line : program.lines()) {
    const std::vector<Type> types = line->types();
    for (const Operand& input : line.inputs()) {
      if (input.is(Operand::Kind::Address) && input.parts.size() == 1 && input.bits != 0)
        edits.push_back({{withOffset(program, input, 0)}});
      // The table of a lop3 is as readable as any other.
      const bool isTable = line->opcode == "lop3" && &input == &line->operands.back();
      if (!input.is(Operand::Kind::Integer) || line.effects().role != Role::Compute ||
          types.empty() || !types.back().isInteger() || isTable)
        continue;
      for (const uint64_t simpler :
           launch::simplerNumbers(input.bits, std::min<unsigned>(types.back().bits, 64)))
        edits.push_back({{program.replace(input.text, spellConstant(simpler, types.back()))}});
    }
  }
  return edits;
}

std::vector<Edit> shiftBuffers(const Program& program) {
  constexpr uint64_t kWidestAccess = 16;
  std::vector<Edit> edits;
  for (const auto& [position, extent] : program.trace().touched) {
    Argument buffer = program.launch().arguments[position];
    const uint64_t element = bytesOf(buffer.type);
    const uint64_t begin = llvm::alignDown(
        extent.begin,
        std::clamp(std::bit_floor(extent.end - extent.begin), element, kWidestAccess));
    if (begin == 0 || begin > INT32_MAX || buffer.role == Argument::Role::Variable ||
        program.trace().oneBlock)
      continue;
    buffer = buffer.part(begin, llvm::alignTo(extent.end, element) - begin);
    Edit& edit = edits.emplace_back(Edit{.arguments = {{position, buffer}}});
    for (const Line line : program.lines())
      if (const Trace::Site* site = program.site(*line); site && site->buffer == position)
        if (const Operand* address = lastAddressIn(*line))
          edit.patches.push_back(
              withOffset(program, *address, static_cast<int64_t>(address->bits - begin)));
  }
  return edits;
}

}  // namespace gpu_reduce::ptx
