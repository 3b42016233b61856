#include "passes/ptx/language.h"

#include "languages/ptx/parser.h"
#include "passes/launch/passes.h"
#include "passes/ptx/passes.h"
#include "passes/row.h"

namespace gpu_reduce::ptx {
namespace {

constexpr Row<Program> kPasses[] = {
#define PASS GPU_REDUCE_ROW
#include "passes/ptx/passes.def"
#undef PASS
};

uint64_t detailOf(const Instruction& instruction) {
  const std::vector<Type> types = instruction.types();
  const unsigned width = types.empty() ? 64 : std::clamp<unsigned>(types.back().bits, 8, 64);
  uint64_t detail = instruction.modifiers.size();
  forEachOperand(instruction, [&](const Operand& operand) {
    // Any constant is simpler than a register, and so is a move than what it replaces.
    detail += operand.isConstant() ? 8 + significantBits(operand.bits, width)
                                   : 80 + significantBits(operand.bits);
  });
  return detail;
}

}  // namespace

CodeSize PtxLanguage::measure(const Case& candidate) const {
  const Module module = parse(candidate.sources[0].text, candidate.sources[0].path);
  CodeSize size{.detail = module.statements.size()};
  for (const Variable& variable : module.variables)
    size.detail += 1 + variable.initialiser.size();
  for (const Function& function : module.functions) {
    size.units += function.instructions.size();
    size.detail += function.body.size() + function.tuning.size();
    for (const Instruction& instruction : function.instructions)
      size.detail += detailOf(instruction);
  }
  return size;
}

std::vector<Pass> PtxLanguage::passes(const Case& current, const Trace& trace) const {
  std::vector<Pass> all = launch::passes(current, trace);
  bindPasses(kPasses, std::make_shared<const Program>(current, trace), all);
  return all;
}

/// It parses once, and each step works on what the others have left of the syntax tree.
Case PtxLanguage::cleanUp(const Case& candidate) const {
  const Trace none;
  Program program(candidate, none);
  Edit all;
  const auto take = [&](const auto step) {
    Edit taken;
    for (const Edit& edit : step(program))
      if (!program.kept().touch(edit))
        taken += edit;
    all += taken;
    return taken;
  };
  for (const auto step : {removeDeadCode, removeIdleJumps})
    for (Edit deletions; !(deletions = take(step)).patches.empty();)
      program.erase(deletions);
  for (const auto step : {removeDebugInformation, removeUnusedNames, removeUnusedParameters})
    take(step);
  return apply(candidate, all);
}

Case PtxLanguage::tidy(const Case& result) const {
  const Trace none;
  Case tidied = result;
  tidied.sources[0].text = Blob(tidyText(Program(result, none)));
  return tidied;
}

}  // namespace gpu_reduce::ptx
