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

/// Each step of the clean-up makes work for the others, but not for long.
constexpr int kMostSweeps = 12;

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

Case PtxLanguage::cleanUp(const Case& candidate) const {
  const Trace none;
  Case clean = candidate;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    const Program program(clean, none);
    const auto keeps = [&](const Edit& edit) { return program.kept().touch(edit); };
    std::vector<Edit> edits = removeDeadCode(program);
    // Dead code may come to use labels that are unused now, so names wait until it is gone.
    std::erase_if(edits, keeps);
    if (edits.empty())
      for (const auto step :
           {removeIdleJumps, removeDebugInformation, removeUnusedNames, removeUnusedParameters})
        std::ranges::move(step(program), std::back_inserter(edits));
    std::erase_if(edits, keeps);
    if (edits.empty())
      break;
    Edit all;
    for (const Edit& edit : edits)
      all += edit;
    clean = apply(clean, all);
  }
  return clean;
}

Case PtxLanguage::tidy(const Case& result) const {
  const Trace none;
  Case tidied = result;
  tidied.sources[0].text = Blob(tidyText(Program(result, none)));
  return tidied;
}

}  // namespace gpu_reduce::ptx
