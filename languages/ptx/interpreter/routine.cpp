#include "languages/ptx/interpreter/routine.h"

#include <algorithm>

#include "languages/ptx/interpreter/stop.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

constexpr uint64_t kLocalGap = 0x1'0000, kParameterGap = 0x100;
/// More than any GPU gives a thread.
constexpr uint64_t kLargestFrame = 1 << 24;

}  // namespace

Routine::Routine(const Module& module, const Function& function)
    : function_(function),
      steps_(function.instructions.size() + 1),
      registerCount_(function.registers.size()) {
  for (uint32_t reg = 0; reg < function.registers.size(); ++reg) {
    if (const uint32_t pieces = piecesOf(function.registers[reg]); pieces > 1) {
      secondElements_[reg] = registerCount_;
      registerCount_ += pieces - 1;
    }
  }
  ++registerCount_;

  for (const uint32_t result : function.results)
    if (const std::optional<uint32_t> reg = module.variables[result].reg)
      resultRegisters_.push_back(*reg);

  std::vector<uint32_t> declared = function.results;
  if (!function.isKernel)
    declared.insert(declared.end(), function.parameters.begin(), function.parameters.end());
  for (const Statement& statement : function.body)
    if (statement.kind == Statement::Kind::Declaration)
      for (uint32_t index = 0; index < statement.count; ++index)
        declared.push_back(statement.index + index);
  std::ranges::sort(declared);
  for (const uint32_t index : declared)
    place(module.variables[index], index);
}

void Routine::place(const Variable& variable, uint32_t index) {
  if (variable.space != Space::Local && variable.space != Space::Param)
    return;
  if (variable.elements > kLargestFrame || frameBytes_ + variable.bytes() > kLargestFrame ||
      variable.alignment > kLocalGap)
    cannotRun("variable", fmt::format("{} is larger than a GPU's stack", variable.name));
  const uint64_t gap = variable.space == Space::Local ? kLocalGap : kParameterGap;
  const uint64_t base = alignUp(extent_ + gap, gap);
  variables_.push_back(
      {.index = index, .base = base, .size = variable.bytes(), .offset = frameBytes_});
  extent_ = base + variable.bytes() + gap;
  frameBytes_ = alignUp(frameBytes_ + variable.bytes(), sizeof(uint64_t));
}

const Allocation* Routine::variable(uint32_t index) const {
  const auto found = std::ranges::lower_bound(variables_, index, {}, &Allocation::index);
  return found != variables_.end() && found->index == index ? &*found : nullptr;
}

bool Routine::isRead(uint32_t reg) {
  if (isRead_.empty()) {
    isRead_.resize(function_.registers.size());
    for (const uint32_t result : resultRegisters_)
      isRead_[result] = true;
    // Only loads are asked about, so the result of anything else may count as read.
    for (const Instruction& instruction : function_.instructions)
      for (const Operand& operand : instruction.operands)
        if (instruction.opcode != "ld" || &operand != instruction.operands.data())
          forEachPart(operand, [&](const Operand& part) {
            if (part.is(Operand::Kind::Register))
              isRead_[part.index] = true;
          });
  }
  return isRead_[reg];
}

Step& Routine::makeStep(uint32_t index) {
  static const Instruction kReturn{.text = "ret;", .mnemonic = "ret", .opcode = "ret"};
  const bool isEnd = index == function_.instructions.size();
  steps_[index] = &decoded_.emplace_front(isEnd ? kReturn : function_.instructions[index], arena_);
  return *steps_[index];
}

}  // namespace gpu_reduce::ptx::interpreter
