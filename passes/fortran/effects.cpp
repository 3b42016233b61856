#include "passes/fortran/effects.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <utility>

namespace gpu_reduce::fortran {
namespace {

/// Such a variable may be read under another name.
constexpr auto kAliased =
    std::to_array<std::string_view>({"common", "equivalence", "pointer", "volatile"});

}  // namespace

Effect& Effect::operator+=(const Effect& other) {
  writes.insert(other.writes.begin(), other.writes.end());
  isVisible |= other.isVisible;
  return *this;
}

Effects::Effects(const Program& program) : program_(program) {
  for (const Node& node : program.nodes)
    if (node.isProcedure())
      procedures_[indexOf(program, node)].isVisible =
          program.nodes[node.parent].kind == Kind::Interface;
  for (bool grew = true; std::exchange(grew, false);) {
    for (auto& [index, known] : procedures_) {
      Effect effect = known;
      for (const Node* statement : bodyOf(program, program.nodes[index]))
        effect += of(*statement);
      std::erase_if(effect.writes, [&, scope = index](Index variable) {
        return program.symbols[variable].scope == scope && !program.symbols[variable].isDummy;
      });
      grew |= effect != std::exchange(known, effect);
    }
  }
}

bool Effects::isWritten(Index dummy) const {
  const Symbol& symbol = program_.symbols[dummy];
  return !symbol.has("value") && procedures_.at(symbol.scope).writes.contains(dummy);
}

void Effects::addWrite(Index name, Effect& effect) const {
  const Symbol* variable = program_.symbolAt(name);
  if (variable)
    effect.writes.insert(program_.tokens[name].symbol);
  effect.isVisible |= !variable || std::ranges::any_of(kAliased, [&](std::string_view word) {
    return variable->has(word);
  });
}

void Effects::addCall(Index callee, Effect& effect) const {
  const Symbol* procedure = program_.symbolAt(callee);
  if (!procedure || procedure->kind != Symbol::Kind::Procedure) {
    effect.isVisible = true;
    for (const Span item : program_.itemsAt(callee + 1))
      if (program_.symbolAt(item.first))
        addWrite(item.first, effect);
    return;
  }
  const Effect& inside = procedures_.at(procedure->definition);
  effect.isVisible |= inside.isVisible;
  for (const Index variable : inside.writes)
    if (program_.symbols[variable].scope != procedure->definition)
      effect.writes.insert(variable);
  const std::vector<Actual> actuals = actualsAt(program_, callee);
  for (size_t i = 0; i < actuals.size(); ++i)
    if (actuals[i].value && actuals[i].value->kind == Kind::Reference &&
        procedure->dummies[i] != kNone && isWritten(procedure->dummies[i]))
      addWrite(actuals[i].value->name, effect);
}

void Effects::addOwn(const Node& node, Effect& effect) const {
  const std::string_view word = keywordOf(program_, node);
  switch (node.kind) {
    case Kind::Assignment: return addWrite(program_.child(node, 0).tokens.first, effect);
    case Kind::Call: return addCall(node.name, effect);
    case Kind::Reference:
      if (const Symbol* callee = program_.symbolOf(node); callee && callee->result != kNone)
        addCall(node.name, effect);
      return;
    case Kind::Allocate:
    case Kind::Deallocate:
      for (const Span item : program_.itemsAt(program_.find(node.tokens, "(")))
        if (program_.symbolAt(item.first))
          addWrite(item.first, effect);
      return;
    case Kind::Directive:
      if (!isExecutable(program_, node))
        return;
      effect.isVisible |=
          !llvm::is_contained({"update", "enter", "exit", "cache"},
                              program_.text(node.tokens.first + 1 + (word == "target")));
      for (Index token = node.tokens.first; token < node.tokens.end; ++token)
        if (program_.symbolAt(token) && isListedInClause(program_, token))
          addWrite(token, effect);
      return;
    case Kind::Jump: effect.isVisible |= word == "stop" || word.starts_with("error"); return;
    default:
      effect.isVisible |=
          node.kind == Kind::Output || (node.kind == Kind::OtherAction && word != "continue");
  }
}

Effect Effects::of(const Node& node) const {
  Effect effect;
  for (const Node& inner : subtree(program_, node))
    addOwn(inner, effect);
  return effect;
}

}  // namespace gpu_reduce::fortran
