#include "languages/ptx/scopes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <span>

namespace gpu_reduce::ptx {

using Kind = Operand::Kind;

void Scopes::open(uint32_t function) {
  function_ = function;
  scopes_.push_back({.firstInstruction = this->function().instructions.size(),
                     .firstLabel = this->function().labels.size()});
}

void Scopes::close() {
  const Scope& scope = scopes_.back();
  const auto resolve = [&](std::vector<Operand>& operands) {
    for (Operand& operand : operands) {
      if (!operand.is(Kind::Special))
        continue;
      if (const auto label = scope.labels.find(operand.text); label != scope.labels.end()) {
        operand.kind = Kind::Label;
        operand.index = label->second;
      }
    }
  };
  if (!scope.labels.empty()) {
    for (Instruction& user : std::span(function().instructions).subspan(scope.firstInstruction))
      resolve(user.operands);
    for (Label& list : std::span(function().labels).subspan(scope.firstLabel))
      resolve(list.targets);
  }
  scopes_.pop_back();
}

uint32_t Scopes::declare(Variable variable) {
  const auto index = static_cast<uint32_t>(module_.variables.size());
  if (depth() > 1)
    variable.function = function_;
  if (variable.family)
    scopes_.back().families[variable.name] = index;
  else
    scopes_.back().names[variable.name] = {Kind::Variable, index};
  module_.variables.push_back(std::move(variable));
  return index;
}

uint32_t Scopes::declareFunction(std::string_view name) {
  const auto known = scopes_.front().names.find(name);
  if (known != scopes_.front().names.end() && known->second.kind == Kind::Function)
    return known->second.index;
  const auto index = static_cast<uint32_t>(module_.functions.size());
  module_.functions.push_back({.name = name});
  scopes_.front().names[name] = {Kind::Function, index};
  return index;
}

uint32_t Scopes::declareLabel(Label label) {
  const auto index = static_cast<uint32_t>(function().labels.size());
  scopes_.back().labels[label.name] = index;
  function().labels.push_back(std::move(label));
  return index;
}

uint32_t Scopes::registerOf(uint32_t variable) {
  const std::string_view name = module_.variables[variable].name;
  return (scopes_.back().names[name] = addRegister(name, variable)).index;
}

Scopes::Meaning Scopes::addRegister(std::string_view name, uint32_t variable) {
  const Variable& declared = module_.variables[variable];
  function().registers.push_back({name, declared.type, declared.vectorWidth, variable});
  return {Kind::Register, static_cast<uint32_t>(function().registers.size() - 1)};
}

std::optional<uint32_t> Scopes::familyOf(const Scope& scope, std::string_view name) const {
  if (scope.families.empty())
    return std::nullopt;
  // The family's own name may end in digits, so try each place where the number could start.
  constexpr size_t kMostDigits = 10;
  const size_t earliest = name.size() > kMostDigits ? name.size() - kMostDigits : 1;
  for (size_t split = name.size() - 1; split >= earliest && llvm::isDigit(name[split]); --split) {
    const auto family = scope.families.find(name.substr(0, split));
    uint32_t number = 0;
    if (family != scope.families.end() && llvm::to_integer(name.substr(split), number, 10) &&
        number < module_.variables[family->second].family)
      return family->second;
  }
  return std::nullopt;
}

Operand Scopes::lookUp(std::string_view name) {
  for (Scope& scope : llvm::reverse(scopes_)) {
    auto known = scope.names.find(name);
    if (known == scope.names.end()) {
      const std::optional<uint32_t> family = familyOf(scope, name);
      if (!family)
        continue;
      known = scope.names.try_emplace(name, Meaning{Kind::Variable, *family}).first;
    }
    // A register gets its index on first use, so that %r<100000> costs nothing.
    Meaning& meaning = known->second;
    if (meaning.kind == Kind::Variable && module_.variables[meaning.index].function &&
        module_.variables[meaning.index].space == Space::Register)
      meaning = addRegister(name, meaning.index);
    return {.kind = meaning.kind, .index = meaning.index, .text = name};
  }
  return {.kind = Kind::Special, .text = name};
}

}  // namespace gpu_reduce::ptx
