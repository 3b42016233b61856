#include "passes/ptx/program.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "languages/ptx/erase.h"
#include "languages/ptx/parser.h"
#include "languages/ptx/snippets.h"
#include "passes/ptx/addresses.h"
#include "support/error.h"

namespace gpu_reduce::ptx {

llvm::SmallVector<uint32_t, 2> Line::results() const {
  llvm::SmallVector<uint32_t, 2> found;
  for (const uint32_t written : effects().writes)
    if (written != carryFlag(code.function()) && isPlain(reg(written)))
      found.push_back(written);
  return found;
}

std::span<const Operand> Line::inputs() const {
  return std::span((*this)->operands).subspan(effects().hasResult ? 1 : 0);
}

std::vector<Line> linesOf(const Dataflow& code) {
  std::vector<Line> lines;
  lines.reserve(code.function().instructions.size());
  for (uint32_t i = 0; i < code.function().instructions.size(); ++i)
    lines.push_back({code, i});
  return lines;
}

Program::Program(const Case& current, const Trace& trace)
    : launch_(current.launch.value_or(Launch())),
      kept_(current),
      trace_(trace),
      module_(parse(current.sources[0].text, current.sources[0].path)) {
  const Function* kernel = current.launch ? module_.kernel(launch_.kernel) : nullptr;
  if (current.launch && (!kernel || kernel->parameters.size() != launch_.parameterCount()))
    throw Error("{} has no kernel that fits the launch", current.sources[0].path);
  for (const Function& function : module_.functions) {
    if (&function == kernel)
      kernel_ = functions_.size();
    if (function.isDefined)
      functions_.emplace_back(function);
  }
}

void Program::erase(const Edit& deletions) {
  llvm::BitVector gone(module_.text.size());
  for (const Patch& patch : deletions.patches)
    gone.set(patch.begin, patch.end);
  const auto isGone = [&](std::string_view part) { return gone.test(module_.offsetOf(part)); };
  for (Dataflow& code : functions_) {
    Function& function = module_.functions[&code.function() - module_.functions.data()];
    if (ptx::erase(function, isGone))
      code = Dataflow(function);
  }
  addresses_.clear();
}

const Dataflow& Program::kernel() const {
  if (!kernel_)
    throw Error("no kernel is launched");
  return functions_[*kernel_];
}

std::vector<Line> Program::lines() const {
  std::vector<Line> all;
  for (const Dataflow& code : functions_)
    llvm::copy(linesOf(code), std::back_inserter(all));
  return all;
}

const Function* Program::calleeOf(const Instruction& instruction) const {
  if (instruction.opcode == "call")
    for (const Operand& operand : instruction.operands)
      if (operand.is(Operand::Kind::Function))
        return &module_.functions[operand.index];
  return nullptr;
}

const Trace::Site* Program::site(const Instruction& instruction) const {
  const auto found = trace_.sites.find(module_.offsetOf(instruction.text));
  return found == trace_.sites.end() ? nullptr : &found->second;
}

std::optional<uint64_t> Program::lastValue(Line line, uint32_t reg) const {
  const Trace::Site* visited = site(*line);
  if (!visited || visited->visits.empty())
    return std::nullopt;
  const auto& values = visited->visits.back().values;
  const auto value = values.find(line.reg(reg).name);
  return value == values.end() ? std::nullopt : std::optional(value->second);
}

bool Program::yieldsAddress(Line line) const {
  if (!launches(line.code.function()))
    return false;
  if (addresses_.empty())
    addresses_ = findAddresses(kernel(), launch_);
  return addresses_[line.index];
}

Patch Program::replace(std::string_view part, std::string text) const {
  const size_t begin = module_.offsetOf(part);
  return {begin, begin + part.size(), std::move(text)};
}

Patch Program::remove(std::string_view part) const {
  const llvm::StringRef text = module_.text.view();
  const size_t begin = module_.offsetOf(part), end = begin + part.size();
  const llvm::StringRef before = text.take_front(begin).rtrim(" \t");
  llvm::StringRef after = text.drop_front(end).ltrim(" \t");
  if (after.starts_with("//"))
    after = after.drop_until([](char c) { return c == '\n'; });
  if (before.ends_with("\n") && after.consume_front("\n"))
    return {before.size(), text.size() - after.size()};
  return {begin, end};
}

Patch Program::insertBefore(std::string_view part, const std::string& code) const {
  return replace(part.substr(0, 0), code + "\n\t");
}

Patch Program::insertAfter(std::string_view part, const std::string& code) const {
  return replace(part.substr(part.size()), "\n\t" + code);
}

Patch Program::addParameter(std::string_view type, std::string_view name, Argument argument) const {
  const Function& function = kernel().function();
  const size_t end = endOfParameters(module_, function);
  // The clean-up drops the comma if nothing is left before it.
  const std::string text = fmt::format(",\n\t.param .{} {}", type, name);
  return {end, end, function.hasParameterList ? text : "(" + text + ")", 0,
          std::make_shared<Argument>(std::move(argument))};
}

std::string Program::fresh(std::string_view tag) const {
  if (names_.empty()) {
    const auto add = [&](llvm::StringRef name) { names_.insert(name.ltrim("%$")); };
    for (const Variable& variable : module_.variables)
      add(variable.name);
    for (const Function& function : module_.functions) {
      add(function.name);
      for (const Label& label : function.labels)
        add(label.name);
    }
  }
  for (unsigned number = 0;; ++number) {
    std::string name = fmt::format("{}_n{}", tag, number);
    const auto next = names_.lower_bound(name);
    if (next == names_.end() || !next->starts_with(name))
      return name;
  }
}

std::string renamed(const Operand& operand, std::string_view oldName, std::string_view newName) {
  return std::string(operand.text).replace(operand.text.find(oldName), oldName.size(), newName);
}

std::string respell(const Instruction& instruction, std::string_view from,
                    llvm::function_ref<std::optional<std::string>(const Operand&)> spelling) {
  std::string text;
  const char* copied = from.data();
  forEachOperand(instruction, [&](const Operand& operand) {
    if (operand.text.data() < copied)
      return;
    if (const std::optional<std::string> changed = spelling(operand)) {
      text.append(copied, operand.text.data() - copied).append(*changed);
      copied = operand.text.data() + operand.text.size();
    }
  });
  return text.append(copied, instruction.text.data() + instruction.text.size());
}

}  // namespace gpu_reduce::ptx
