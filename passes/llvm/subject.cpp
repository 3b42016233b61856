#include "passes/llvm/subject.h"

#include <fmt/core.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "passes/text/passes.h"

namespace gpu_reduce::ir {

Subject::Subject(const Case& current, const Trace& trace)
    : current(current),
      trace(trace),
      module(current.sources.front().text),
      kernel(current.launch ? module.kernel(current.launch->kernel) : nullptr) {}

Patch Subject::replace(std::string_view part, std::string text) const {
  const size_t begin = module.offsetOf(part);
  return {begin, begin + part.size(), std::move(text)};
}

Patch Subject::remove(std::string_view part) const {
  const size_t begin = module.offsetOf(part);
  return text::removal(current, 0, begin, begin + part.size());
}

Patch Subject::insertAfter(std::string_view part, std::string text) const {
  return replace(part.substr(part.size()), std::move(text));
}

Patch Subject::removeItem(const std::vector<Tokens>& list, size_t index) const {
  const std::string_view item = textOf(list[index]);
  if (index + 1 < list.size())
    return replace(through(item, textOf(list[index + 1]).substr(0, 0)), "");
  // This overlaps the removal of the item before, so that the two never leave a comma behind.
  const std::string_view before = index > 0 ? textOf(list[index - 1]) : item.substr(0, 0);
  return replace(through(before.substr(before.size()), item), "");
}

Edit Subject::replaceUses(const Function& function, std::string_view local,
                          std::string_view text) const {
  Edit edit;
  for (const Operand& use : function.usesOf(local))
    edit.patches.push_back(replace(use.text, std::string(text)));
  return edit;
}

bool Subject::canChangeParameters() const {
  if (!kernel || kernel->parameters.size() != current.launch->parameterCount())
    return false;
  return !module.hasTypedPointers() ||
         std::ranges::count(module.lexed.tokens, kernel->name, &Token::text) == 1;
}

Patch Subject::addParameter(std::string_view declaration, Argument argument) const {
  Patch patch =
      insertAfter(kernel->parameterText,
                  fmt::format("{}{}", kernel->parameters.empty() ? "" : ", ", declaration));
  patch.argument = std::make_shared<Argument>(std::move(argument));
  return patch;
}

std::string Subject::freshName(std::string_view stem, const Instruction& origin) const {
  std::string name = fmt::format("%{}{}", stem, module.offsetOf(origin.text()));
  while (kernel && !kernel->usesOf(name).empty())
    name += '_';
  return name;
}

const Trace::Site* Subject::siteOf(const Instruction& instruction) const {
  const auto site = trace.sites.find(module.offsetOf(instruction.text()));
  return site == trace.sites.end() ? nullptr : &site->second;
}

std::optional<uint64_t> Subject::valueOf(const Instruction& instruction) const {
  const Trace::Site* site = siteOf(instruction);
  if (!site || site->visits.empty() || site->visits.back().values.empty())
    return std::nullopt;
  return site->visits.back().values.begin()->second;
}

std::optional<Element> elementOf(std::string_view type) {
  constexpr std::pair<std::string_view, Element> kElements[] = {
      {"i8", Element::U8},     {"i16", Element::U16},   {"i32", Element::U32},
      {"i64", Element::U64},   {"half", Element::F16},  {"bfloat", Element::BF16},
      {"float", Element::F32}, {"double", Element::F64}};
  for (const auto& [name, element] : kElements)
    if (name == type)
      return element;
  return std::nullopt;
}

std::optional<std::string> spellConstant(std::string_view type, uint64_t bits) {
  if (type == "i1")
    return bits & 1 ? "true" : "false";
  if (type == "half" || type == "bfloat")
    return fmt::format("0x{}{:04X}", type == "half" ? 'H' : 'R', bits);
  if (type == "float" || type == "double") {
    // Both are written with the bits of a double.
    const double value = gpu_reduce::valueOf(*elementOf(type), bits);
    return bits == 0 ? "0.0" : fmt::format("0x{:016X}", std::bit_cast<uint64_t>(value));
  }
  unsigned width = 0;
  if (!type.starts_with('i') || std::from_chars(&type[1], type.end(), width).ptr != type.end())
    return std::nullopt;
  return std::to_string(llvm::SignExtend64(bits, std::clamp(width, 1U, 64U)));
}

}  // namespace gpu_reduce::ir
