#include "languages/ptx/interpreter/stored_formats.h"

#include "languages/ptx/operations/decoder.h"

namespace gpu_reduce::ptx {
namespace {

constexpr Format kFormats[] = {kDouble, kSingle, kHalf, kBrainFloat, kE4m3, kE5m2};

/// One bit for each of kFormats.
using FormatSet = uint8_t;

/// These leave a number in its format, unless they name a floating-point type themselves.
constexpr std::string_view kCarriers =
    "mov selp slct prmt shfl movmatrix cvt and or xor lop3 shl shr shf bfi bfe";
constexpr std::string_view kReaders = "ld ldu ldmatrix atom call cp";
constexpr std::string_view kWriters = "st stmatrix atom red call cp";

bool writesMemory(const Instruction& instruction) {
  return isOneOf(instruction.opcode, kWriters) ||
         (instruction.opcode == "wmma" && instruction.has("store"));
}

/// How formats flow through one instruction.
struct Flow {
  const Instruction* instruction = nullptr;
  FormatSet own = 0;
  std::vector<FormatSet*> sources, results;

  FormatSet formats() const {
    FormatSet all = own;
    for (const FormatSet* source : sources)
      all |= *source;
    return all;
  }
};

FormatSet setOf(Type type) {
  if (type.kind != Type::Kind::Float)
    return 0;
  const Format format = type.name == "tf32" ? kSingle : formatOf(type);
  return 1 << (std::ranges::find(kFormats, format) - kFormats);
}

/// All of memory counts as one register.
Flow flowThrough(const Instruction& instruction, const Function& function,
                 std::vector<FormatSet>& registers, FormatSet& memory) {
  const std::vector<Type> types = instruction.types();
  Flow flow{&instruction, types.empty() ? FormatSet{0} : setOf(types.front())};
  const bool writes = writesMemory(instruction);
  const bool convertsReal = instruction.opcode == "cvt" && !types.empty() && setOf(types.back());
  const bool carries =
      flow.own == 0 && !convertsReal && (writes || isOneOf(instruction.opcode, kCarriers));

  for (const Operand& operand : instruction.operands) {
    const bool isResult = &operand == &instruction.operands.front();
    if (operand.is(Operand::Kind::Address) || (!isResult && !carries))
      continue;
    forEachPart(operand, [&](const Operand& part) {
      if (part.is(Operand::Kind::Register) && !function.registers[part.index].type.isPredicate())
        (isResult ? flow.results : flow.sources).push_back(&registers[part.index]);
    });
  }
  if (flow.own == 0 && isOneOf(instruction.opcode, kReaders))
    flow.sources.push_back(&memory);
  if (writes)
    flow.results.push_back(&memory);
  return flow;
}

void settle(const std::vector<Flow>& flows) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const Flow& flow : flows) {
      const FormatSet formats = flow.formats();
      for (FormatSet* result : flow.results) {
        changed |= (formats & ~*result) != 0;
        *result |= formats;
      }
    }
  }
}

}  // namespace

std::unordered_map<const Instruction*, std::vector<Format>> storedFormats(const Module& module) {
  FormatSet memory = 0;
  std::vector<std::vector<FormatSet>> registers(module.functions.size());
  std::vector<Flow> flows;
  for (size_t i = 0; i < module.functions.size(); ++i) {
    const Function& function = module.functions[i];
    registers[i].resize(function.registers.size());
    for (const Instruction& instruction : function.instructions)
      flows.push_back(flowThrough(instruction, function, registers[i], memory));
  }
  settle(flows);

  std::unordered_map<const Instruction*, std::vector<Format>> stored;
  for (const Flow& flow : flows) {
    if (!writesMemory(*flow.instruction))
      continue;
    std::vector<Format>& formats = stored[flow.instruction];
    for (size_t i = 0; i < std::size(kFormats); ++i)
      if (bitAt(flow.formats(), i))
        formats.push_back(kFormats[i]);
  }
  return stored;
}

}  // namespace gpu_reduce::ptx
