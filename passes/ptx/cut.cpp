// Loads a value that the reference run recorded in place of computing it, so that all before it
// dies. The load goes after the instruction, which the clean-up removes if it has no other use.
#include "passes/ptx/cut.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "passes/ptx/passes.h"
#include "passes/ptx/values.h"

namespace gpu_reduce::ptx {
namespace {

/// Each cut to a buffer carries the values of all threads, so a large kernel gets a sample.
constexpr size_t kMostBuffers = 256;

}  // namespace

bool isGiven(Line line) {
  if (line->opcode == "mov")
    return line.inputs().size() == 1 && line.inputs()[0].isConstant();
  const std::vector<uint32_t>& parameters = line.code.function().parameters;
  return line->space() == Space::Param && line.inputs().size() == 1 &&
         !line.inputs()[0].parts.empty() && line.inputs()[0].parts[0].is(Operand::Kind::Variable) &&
         std::ranges::binary_search(parameters, line.inputs()[0].parts[0].index) &&
         line.inputs()[0].bits == 0 && line.results().size() == 1;
}

Edit cut(const Program& program, Line line) {
  Edit edit;
  for (const uint32_t reg : line.results()) {
    const std::optional<uint64_t> value = program.lastValue(line, reg);
    if (!value || program.yieldsAddress(line) || isGiven(line))
      continue;
    const std::string code =
        loadParameter(program, edit, line.reg(reg), elementOf(line, reg), *value);
    edit.patches.push_back(program.insertAfter(line->text, code));
  }
  return edit;
}

std::vector<Edit> cutToParameters(const Program& program) {
  // A loop whose counter is cut never ends, and that would spoil every large chunk.
  std::vector<Edit> edits, inLoops;
  for (const Line line : linesOf(program.kernel()))
    if (Edit edit = cut(program, line); !edit.patches.empty())
      (program.site(*line)->mostVisits > 1 ? inLoops : edits).push_back(std::move(edit));
  std::ranges::move(inLoops, std::back_inserter(edits));
  return edits;
}

std::vector<Edit> cutToPointers(const Program& program) {
  const std::vector<uint32_t>& parameters = program.kernel().function().parameters;
  std::vector<Edit> edits;
  for (const Line line : linesOf(program.kernel())) {
    if (line->opcode != "ld" || line->space() != Space::Param || line.results().size() != 1)
      continue;
    const Operand& address = line.inputs()[0];
    const size_t position = llvm::find(parameters, address.parts[0].index) - parameters.begin();
    if (!address.parts[0].is(Operand::Kind::Variable) || position == parameters.size())
      continue;
    const Argument& holder = program.launch().arguments[position];
    for (const auto& [offset, target, addend] : holder.pointers) {
      if (holder.isBuffer || holder.isPointer() || offset != address.bits)
        continue;
      const std::string name = program.fresh(fmt::format("pointer{}", line.index));
      edits.push_back({{program.addParameter("u64", name, Argument::pointer(target, addend)),
                        program.replace(address.text, "[" + name + "]")}});
    }
  }
  return edits;
}

std::vector<Edit> cutToBuffers(const Program& program) {
  std::vector<Edit> edits;
  for (const Line line : spread(linesOf(program.kernel()), kMostBuffers)) {
    const Trace::Site* site = program.site(*line);
    if (!site || line.effects().reads.empty() || line->guard)
      continue;
    for (const uint32_t reg : line.results()) {
      const Register& target = line.reg(reg);
      const auto values = site->valuesByThread.find(target.name);
      if (values == site->valuesByThread.end() || program.yieldsAddress(line))
        continue;
      std::string bytes;
      for (const uint64_t value : values->second)
        bytes += toBytes(value, bytesOf(target));

      Edit& edit = edits.emplace_back();
      const std::string pointer = "%" + program.fresh(fmt::format("in{}_{}", line.index, reg));
      const std::string setUp = pointAtOwnElement(
          program, edit, pointer, Argument::buffer(Blob(bytes), elementOf(line, reg)),
          bytesOf(target), Dim3(), program.launch().block);
      edit.patches.push_back(program.insertAfter(
          line->text, setUp + "\n\t" + load(program, target, "global", pointer)));
    }
  }
  return edits;
}

}  // namespace gpu_reduce::ptx
