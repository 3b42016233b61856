#include "passes/llvm/language.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "passes/llvm/passes.h"
#include "passes/row.h"
#include "reducer/keep.h"

namespace gpu_reduce::ir {
namespace {

constexpr Row<Subject> kPasses[] = {
#define PASS GPU_REDUCE_ROW
#include "passes/llvm/passes.def"
#undef PASS
};

constexpr Row<Subject> kCleanUps[] = {
#define PASS GPU_REDUCE_ROW
#include "passes/llvm/clean_up.def"
#undef PASS
};

/// A local counts for more than any constant, and a numbered one for more than the label that
/// naming may add.
uint64_t detailOf(const Token& token) {
  constexpr uint64_t kToken = 32;
  if (token.is(Token::Kind::Local))
    return std::isdigit(static_cast<unsigned char>(token.text[1])) ? 5 * kToken : 2 * kToken;
  if (token.is("undef") || token.is("poison") || token.isMangled())
    return 2 * kToken;
  return kToken + (token.is(Token::Kind::Number) ? token.text.size() : 0);
}

/// Numbers the names that passes make up, %v12 and %in345, from 1 on.
Edit renumber(const Subject& subject, const Function& function) {
  std::map<std::string_view, unsigned> counts{{"%p", 0},  {"%v", 0},   {"%b", 0},
                                              {"%in", 0}, {"%out", 0}, {"%i", 0}};
  Edit edit;
  const auto rename = [&](std::string_view local, std::string_view spelling) {
    const auto stem = counts.find(local.substr(0, local.find_last_not_of("0123456789_") + 1));
    if (stem == counts.end() || stem->first == local || spelling.empty())
      return;
    const std::string name = fmt::format("{}{}", stem->first, ++stem->second);
    edit += subject.replaceUses(function, local, name);
    edit.patches.push_back(
        subject.replace(spelling, spelling == local ? name : name.substr(1) + ":"));
  };
  for (const Parameter& parameter : function.parameters)
    rename(parameter.name, parameter.name);
  for (const Block& block : function.blocks) {
    if (!block.label.empty() && function.blocks.size() == 1)
      edit.patches.push_back(subject.remove(block.label));
    else
      rename(block.name, block.label);
    for (const Instruction& instruction : block.instructions)
      rename(instruction.result, instruction.result);
  }
  return edit;
}

/// Keeps one blank line of a run, and none at either end of a function or the file.
Edit removeBlankLines(const Subject& subject) {
  const std::string_view text = subject.module.text.view();
  Edit edit;
  for (size_t begin = text.find_first_of(" \n"); begin < text.size();) {
    const size_t end = std::min(text.find_first_not_of(" \n", begin), text.size());
    const std::string_view gap = text.substr(begin, end - begin);
    const bool isEdge =
        end == text.size() || text[end] == '}' || (begin > 0 && text[begin - 1] == '{');
    const size_t lines = std::ranges::count(gap, '\n');
    if (lines > 0) {
      const size_t kept =
          begin == 0 ? 0 : std::min<size_t>(lines, isEdge || !gap.ends_with('\n') ? 1 : 2);
      edit.patches.push_back(
          subject.replace(gap.substr(0, gap.rfind('\n') + 1), std::string(kept, '\n')));
    }
    begin = text.find_first_of(" \n", end);
  }
  return edit;
}

/// Those of the edits that go together and leave the user's kept regions alone.
std::optional<Case> applyAll(const Case& to, const std::vector<Edit>& edits) {
  if (edits.empty())
    return std::nullopt;
  const KeptRegions kept(to);
  Combination combination;
  for (const Edit& edit : edits)
    if (!kept.touch(edit))
      combination.add(edit);
  Case result = apply(to, combination.merged());
  return result.sources == to.sources ? std::nullopt : std::optional(std::move(result));
}

}  // namespace

CodeSize LlvmIr::measure(const Case& candidate) const {
  const Module module(candidate.sources.front().text);
  CodeSize size{.detail = module.lexed.comments.size()};
  for (const Function& function : module.functions)
    for (const Instruction* instruction : function.instructions())
      size.units += !instruction->opcode.starts_with('#');
  for (const Token& token : module.lexed.tokens)
    size.detail += detailOf(token);
  return size;
}

std::vector<Pass> LlvmIr::passes(const Case& current, const Trace& trace) const {
  const auto subject = std::make_shared<const Subject>(current, trace);
  std::vector<Pass> passes;
  bindPasses(kPasses, subject, passes);
  bindPasses(kCleanUps, subject, passes);
  return passes;
}

Case LlvmIr::cleanUp(const Case& candidate) const {
  const Trace none;
  Case current = candidate;
  std::optional<Subject> subject(std::in_place, current, none);
  // Round and round, until every step in a row has found nothing.
  for (size_t step = 0, idle = 0; idle < std::size(kCleanUps); ++step, ++idle)
    if (auto next = applyAll(current, kCleanUps[step % std::size(kCleanUps)].edits(*subject))) {
      current = std::move(*next);
      subject.emplace(current, none);
      idle = -1;
    }
  return current;
}

Case LlvmIr::tidy(const Case& result) const {
  const Trace none;
  const Subject subject(result, none);
  std::vector<Edit> edits;
  edits.reserve(subject.module.functions.size());
  for (const Function& function : subject.module.functions)
    edits.push_back(renumber(subject, function));
  const Case renamed = applyAll(result, edits).value_or(result);
  return applyAll(renamed, {removeBlankLines(Subject(renamed, none))}).value_or(renamed);
}

}  // namespace gpu_reduce::ir
