// Removes the instructions that no effect depends on, and the jumps that lead nowhere new.
#include <llvm/ADT/STLExtras.h>

#include "languages/ptx/slice.h"
#include "passes/ptx/passes.h"

namespace gpu_reduce::ptx {
namespace {

/// Whether an instruction stays even if nothing in its function depends on it.
bool isRoot(const Program& program, Line line, bool isPureCall) {
  if (const size_t at = program.module().offsetOf(line->text); program.kept().touch(0, at, at + 1))
    return true;
  switch (isPureCall ? Role::Compute : line.effects().role) {
    case Role::Compute:
    case Role::Exchange:
    case Role::Load:
      return llvm::any_of(line.results(), [&](uint32_t reg) {
        return program.module().variables[line.reg(reg).variable].reg.has_value();
      });
    case Role::Branch: return line->opcode != "bra";
    case Role::Exit: return line->opcode != "ret";
    case Role::Store: break;
    default: return true;
  }
  // A kernel's shared and local memory end with it. A function's caller may read any memory.
  const Function& function = line.code.function();
  if (line->space() != Space::Param)
    return !function.isKernel || (line->space() != Space::Shared && line->space() != Space::Local);
  const std::span<const Operand> inputs = line.inputs();
  return inputs.empty() || inputs[0].parts.empty() ||
         !inputs[0].parts[0].is(Operand::Kind::Variable) ||
         llvm::is_contained(function.results, inputs[0].parts[0].index);
}

/// Whether the function computes its results, and does nothing else. Recursion counts as more.
bool isPure(const Program& program, const Function& function, unsigned depth = 0) {
  constexpr unsigned kDeepest = 4;
  const auto isHarmless = [&](const Instruction& instruction) {
    const Effects effects = effectsOf(instruction, function);
    if (effects.role != Role::Call)
      return !effects.hasSideEffects() || instruction.opcode == "bra" ||
             instruction.opcode == "ret" || instruction.space() == Space::Param;
    const Function* callee = program.calleeOf(instruction);
    return callee && depth < kDeepest && isPure(program, *callee, depth + 1);
  };
  return function.isDefined && llvm::all_of(function.instructions, isHarmless);
}

llvm::DenseSet<uint32_t> pureCallsIn(const Program& program, const std::vector<Line>& lines) {
  llvm::DenseSet<uint32_t> calls;
  llvm::DenseMap<const Function*, bool> purity;
  for (const Line line : lines) {
    const Function* callee = program.calleeOf(*line);
    if (!callee)
      continue;
    if (!purity.contains(callee))
      purity[callee] = isPure(program, *callee);
    if (purity[callee])
      calls.insert(line.index);
  }
  return calls;
}

/// A branch or a return on which nothing depends goes the shorter way to the exit, always.
Patch decide(const Program& program, Line branch) {
  const Flow& flow = branch.code.flow();
  const uint32_t block = flow.blockOf(branch.index);
  if (flow.blocks()[block + 1].distance < flow.blocks()[block].distance)
    return program.remove(branch->text);
  return program.replace({branch->text.data(), branch->mnemonic.data()}, "");
}

}  // namespace

std::vector<Edit> removeDeadCode(const Program& program) {
  std::vector<Edit> edits;
  for (const Dataflow& code : program.functions()) {
    const std::vector<Line> lines = linesOf(code);
    const llvm::DenseSet<uint32_t> pureCalls = pureCallsIn(program, lines);
    Slice live(code, pureCalls);
    for (const Line line : lines)
      if (isRoot(program, line, pureCalls.contains(line.index)))
        live.add(line.index);

    for (const Line line : lines) {
      const bool reachable = code.flow().blocks()[code.flow().blockOf(line.index)].reachable;
      const bool steers = line->opcode == "bra" || line->opcode == "ret";
      if (live.contains(line.index) || (reachable && steers && !line->guard))
        continue;
      edits.push_back({{reachable && steers ? decide(program, line) : program.remove(line->text)}});
    }
  }
  return edits;
}

std::vector<Edit> removeIdleJumps(const Program& program) {
  std::vector<Edit> edits;
  for (const Dataflow& code : program.functions()) {
    const Function& function = code.function();
    // From the end, so that a jump over jumps that go is seen to be idle too.
    uint32_t next = function.instructions.size();
    const std::vector<Line> lines = linesOf(code);
    for (const Line line : llvm::reverse(lines)) {
      const auto targets = targetsOf(*line, function);
      const bool skipsNothing = line->opcode == "bra" && !targets.empty() &&
                                targets[0] > line.index && targets[0] <= next;
      const bool returnsEarly = line->opcode == "ret" && next < function.instructions.size() &&
                                function.instructions[next].opcode == "ret" &&
                                !function.instructions[next].guard;
      if (skipsNothing || returnsEarly)
        edits.push_back({{program.remove(line->text)}});
      else
        next = line.index;
    }
  }
  return edits;
}

}  // namespace gpu_reduce::ptx
