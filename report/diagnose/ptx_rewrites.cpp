#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <re2/re2.h>

#include <set>

#include "languages/ptx/effects.h"
#include "languages/ptx/parser.h"
#include "report/diagnose/rewrites.h"

namespace gpu_reduce::report {
namespace {

/// The host may write to it, so ptxas cannot know that a shift by it does nothing.
constexpr std::string_view kZero = ".visible .const .b32 gpu_reduce_zero = 0;\n";

/// Triton lists the calls that a line was inlined at in a comment: `// k.py:13:4 @[ k.py:41:7 ]`.
std::string sourceLineOf(const ptx::Module& module, const ptx::Instruction& instruction) {
  static const RE2 outermost(R"(^[^\n]*@\[ ([^ :]+:\d+))");
  const auto file = module.files.find(instruction.source.file);
  if (instruction.source.line == 0 || file == module.files.end())
    return {};
  std::string place =
      fmt::format("{}:{}", fs::path(file->second).filename().native(), instruction.source.line);
  const std::string_view text = module.text.view();
  std::string_view before = text.substr(0, module.offsetOf(instruction.text));
  before.remove_prefix(std::min(before.size(), before.rfind(".loc\t")));
  if (std::string caller; RE2::PartialMatch({before.data(), before.size()}, outermost, &caller))
    place += fmt::format(" (called from {})", fs::path(caller).filename().native());
  return place;
}

/// Empty unless it computes one number.
std::string hiding(const ptx::Instruction& instruction, const ptx::Function& function) {
  const ptx::Effects effects = effectsOf(instruction, function);
  if (effects.role > ptx::Role::Exchange || !effects.hasResult || !effects.overwrites ||
      !instruction.operands[0].is(ptx::Operand::Kind::Register))
    return {};
  const ptx::Register& result = function.registers[instruction.operands[0].index];
  if (result.type.bits < 16 || result.type.bits > 64 || result.vectorWidth > 1)
    return {};
  return fmt::format(
      " {{ .reg .b32 %zero; ld.const.b32 %zero, [gpu_reduce_zero]; shr.b{0} {1}, {1}, %zero; }}",
      result.type.bits, result.name);
}

}  // namespace

RewriteKind rewritesOfPtx(const Case& original, const Case& reduced) {
  std::set<std::string, std::less<>> opcodes;
  for (const ptx::Module module = ptx::parse(reduced.sources[0].text);
       const ptx::Function& function : module.functions)
    for (const ptx::Instruction& instruction : function.instructions)
      opcodes.emplace(instruction.opcode);

  const ptx::Module module = ptx::parse(original.sources[0].text);
  const auto first =
      std::ranges::find(module.statements, ptx::Statement::Kind::Function, &ptx::Statement::kind);
  llvm::MapVector<std::string, Edit, std::map<std::string, unsigned>> edits;
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Instruction& instruction : function.instructions) {
      const std::string hidden =
          opcodes.contains(instruction.opcode) ? hiding(instruction, function) : "";
      const std::string place = hidden.empty() ? "" : sourceLineOf(module, instruction);
      if (place.empty())
        continue;
      const size_t top = module.offsetOf(first->text),
                   end = module.offsetOf(instruction.text) + instruction.text.size();
      edits[place].patches.push_back({top, top, std::string(kZero)});
      edits[place].patches.push_back({end, end, hidden});
    }
  }
  RewriteKind kind{.isUsable = false};
  for (auto& [place, edit] : edits)
    kind.rewrites.push_back({std::move(edit), place});
  return kind;
}

}  // namespace gpu_reduce::report
