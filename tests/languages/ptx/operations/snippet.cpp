#include "tests/languages/ptx/operations/snippet.h"

#include <fmt/core.h>

#include <set>

#include "languages/ptx/parser.h"

namespace gpu_reduce::ptx {
namespace {

std::string declarationsFor(const std::string& instructions) {
  std::set<std::string> names;
  for (size_t at = instructions.find('%'); at != std::string::npos;
       at = instructions.find('%', at + 1))
    names.insert(instructions.substr(at, instructions.find_first_of(" ,;.|}", at) - at));
  std::string text;
  for (const std::string& name : names) {
    const unsigned bits = bitsOf(kindOf(name));
    text += fmt::format(".reg .{} {};", bits == 1 ? "pred" : fmt::format("b{}", bits), name);
  }
  return text;
}

std::optional<Operation> atomicAsOperation(const Instruction& instruction) {
  const std::optional<AtomicUpdate> update = decodeAtomicUpdate(instruction, instruction.space());
  if (!update)
    return std::nullopt;
  Operation operation;
  for (const Operand& operand : instruction.operands)
    (operation.outputs.empty() ? operation.outputs : operation.inputs)
        .push_back({&operand, instruction.types().front()});
  operation.compute = [update](Values& values) {
    for (unsigned lane = 0; lane < 32; ++lane)
      (*values.outputs[0])[lane] = (*update)((*values.inputs[0])[lane], (*values.inputs[1])[lane],
                                             (*values.inputs.back())[lane]);
  };
  return operation;
}

std::string nameOf(const Slot& slot, const Function& function) {
  if (!slot.operand)
    return "carry";
  return slot.operand->is(Operand::Kind::Register)
             ? std::string(function.registers[slot.operand->index].name)
             : "_";
}

/// Storage for the operands of one call.
struct Frame {
  std::vector<LaneValues> in, out;
  std::vector<const LaneValues*> inputs;
  std::vector<LaneValues*> outputs;

  explicit Frame(const Operation& operation)
      : in(operation.inputs.size()), out(operation.outputs.size()) {
    for (const LaneValues& values : in)
      inputs.push_back(&values);
    for (LaneValues& values : out)
      outputs.push_back(&values);
  }
};

}  // namespace

std::string_view kindOf(std::string_view registerName) {
  return registerName.substr(1, registerName.find('_') - 1);
}

unsigned bitsOf(std::string_view kind) {
  const std::optional<Type> type = typeNamed(kind);
  return type ? type->bits : 32;
}

Snippet::Snippet(const std::string& instructions)
    : module_(parse(Blob(fmt::format(".version 8.8\n.target sm_90\n.entry k() {{ {} {}; }}",
                                     declarationsFor(instructions), instructions)))) {
  for (const Instruction& instruction : function().instructions) {
    std::optional<Operation> operation = instruction.opcode == "atom"
                                             ? atomicAsOperation(instruction)
                                             : decodeOperation(instruction, function());
    if (operation)
      operations_.push_back(std::move(*operation));
  }
}

Snippet::Outcome Snippet::run(Registers& registers, uint32_t variant, uint32_t mask) const {
  Outcome outcome;
  for (const Operation& operation : operations_) {
    Frame frame(operation);
    for (size_t i = 0; i < operation.inputs.size(); ++i) {
      const Slot& slot = operation.inputs[i];
      if (slot.operand && slot.operand->isConstant())
        frame.in[i].fill(constantAs(*slot.operand, slot.type));
      else
        frame.in[i] = registers[nameOf(slot, function())];
      if (slot.operand && slot.operand->negated)
        for (uint64_t& value : frame.in[i])
          value ^= 1;
    }
    Values values{frame.inputs, frame.outputs, mask, variant};
    operation.compute(values);
    for (size_t i = 0; i < operation.outputs.size(); ++i)
      registers[nameOf(operation.outputs[i], function())] = frame.out[i];
    outcome.open |= values.open;
    outcome.unspecified |= values.unspecified;
  }
  return outcome;
}

uint64_t Snippet::propagate(const std::vector<uint64_t>& values,
                            const std::vector<uint64_t>& masks) const {
  const Operation& operation = operations_.back();
  Frame ofValues(operation);
  Frame ofMasks(operation);
  for (size_t i = 0; i < operation.inputs.size(); ++i) {
    ofValues.in[i].fill(values.at(i));
    ofMasks.in[i].fill(masks.at(i));
  }
  Values result{ofMasks.inputs, ofMasks.outputs, ~0U};
  operation.propagate({ofValues.inputs, ofValues.outputs, ~0U}, result);
  return ofMasks.out[0][0];
}

}  // namespace gpu_reduce::ptx
