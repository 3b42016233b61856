// Passes on whole functions and other entities of the module.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "passes/llvm/passes.h"

namespace gpu_reduce::ir {
namespace {

/// How often each name is spelt, its definition included.
std::map<std::string_view, size_t> countGlobals(const Module& module) {
  std::map<std::string_view, size_t> counts;
  for (const Token& token : module.lexed.tokens)
    if (token.is(Token::Kind::Global))
      ++counts[token.text];
  return counts;
}

/// Whether the word lets a definition go when nothing in its module refers to it.
bool isDiscardableLinkage(const Token& token) {
  return token.is("internal") || token.is("private") || token.is("linkonce") ||
         token.is("linkonce_odr") || token.is("available_externally");
}

/// Whether the entity means something even if nothing in the module refers to it.
bool isRoot(const Entity& entity) {
  if (entity.name.starts_with('!'))
    return entity.name.find_first_not_of("!0123456789") != std::string_view::npos;
  if (!entity.name.starts_with('@'))
    return entity.name.empty();
  const Tokens start = entity.tokens.first(std::min<size_t>(3, entity.tokens.size()));
  return contains(entity.tokens, "ptx_kernel") ||
         !(contains(start, "declare") || contains(start, "external") ||
           std::ranges::any_of(start, isDiscardableLinkage));
}

/// The definition without its body, and without what only a definition may have.
std::string declarationOf(const Function& function) {
  const Token& first = function.header[1];
  const bool hasLinkage = isDiscardableLinkage(first) || first.is("weak") || first.is("weak_odr");
  const std::string_view start = function.header[hasLinkage ? 2 : 1].text;
  return fmt::format("declare {})", through(start, function.parameterText));
}

/// Keeps the functions from `begin` to `end`, with or without callers, and only declares the rest.
Edit keepOnly(const Subject& subject, size_t begin, size_t end) {
  std::map<std::string_view, const Entity*> entities;
  for (const Entity& entity : subject.module.entities)
    entities[entity.name] = &entity;
  Edit edit;
  for (size_t i = 0; i < subject.module.functions.size(); ++i) {
    const Function& function = subject.module.functions[i];
    if (i < begin || i >= end)
      edit.patches.push_back(
          subject.replace(textOf(entities.at(function.name)->tokens), declarationOf(function)));
    else if (isDiscardableLinkage(function.header[1]))
      edit.patches.push_back(subject.remove(function.header[1].text));
  }
  return edit;
}

/// By the name of the callee.
std::map<std::string_view, std::vector<const Instruction*>> callsIn(const Module& module) {
  std::map<std::string_view, std::vector<const Instruction*>> calls;
  for (const Function& function : module.functions)
    for (const Instruction* instruction : function.instructions())
      if (!instruction->callee.empty())
        calls[instruction->callee].push_back(instruction);
  return calls;
}

/// One edit for each unused parameter.
void addParameterRemovals(const Subject& subject, const Function& function,
                          const std::vector<const Instruction*>& calls, std::vector<Edit>& edits) {
  std::vector<Tokens> list;
  list.reserve(function.parameters.size());
  for (const Parameter& parameter : function.parameters)
    list.push_back(parameter.tokens);

  for (size_t i = 0; i < list.size(); ++i) {
    const std::string_view name = function.parameters[i].name;
    if (name.empty() || !function.usesOf(name).empty())
      continue;
    Edit& edit = edits.emplace_back(Edit{{subject.removeItem(list, i)}});
    for (const Instruction* call : calls)
      edit.patches.push_back(subject.removeItem(call->items, i));
    if (&function == subject.kernel)
      edit.arguments[i] = std::nullopt;
  }
}

using Renaming = std::map<std::string_view, std::string>;

std::string renamed(Tokens tokens, const Renaming& names) {
  std::string text;
  const char* copied = tokens.front().text.begin();
  for (const Token& token : tokens) {
    const auto name = names.find(token.text);
    text.append(copied, token.text.begin());
    text += name == names.end() ? token.text : name->second;
    copied = token.text.end();
  }
  return text;
}

std::optional<Edit> inlineCall(const Subject& subject, const Function& caller,
                               const Instruction& call, const Function& callee) {
  const Block& block = callee.blocks.front();
  Renaming names;
  for (size_t i = 0; i < call.items.size(); ++i) {
    if (call.items[i].back().is(Token::Kind::Mark))
      return std::nullopt;  // A constant of several tokens.
    names[callee.parameters[i].name] = call.items[i].back().text;
  }
  std::string body;
  for (const Instruction& instruction :
       std::span(block.instructions).first(block.instructions.size() - 1)) {
    if (!instruction.result.empty())
      names[instruction.result] = subject.freshName(fmt::format("i{}_", names.size()), call);
    body += (body.empty() ? "" : "\n  ") + renamed(instruction.tokens, names);
  }
  Edit edit{{subject.replace(call.text(), body)}};
  if (const std::vector<Operand>& results = block.terminator().operands; !results.empty()) {
    const auto name = names.find(results[0].text);
    edit += subject.replaceUses(caller, call.result,
                                name == names.end() ? results[0].text : name->second);
  }
  return edit;
}

}  // namespace

/// Bisects a module that is not run: a back end mostly fails on one function, whoever calls it.
std::vector<Edit> isolateFunctions(const Subject& subject) {
  const size_t count = subject.module.functions.size();
  if (subject.kernel || count < 2)
    return {};
  return {keepOnly(subject, 0, count / 2), keepOnly(subject, count / 2, count)};
}

/// Gives short names to the functions that the module defines under mangled ones.
std::vector<Edit> shortenSymbols(const Subject& subject) {
  const std::map<std::string_view, size_t> taken = countGlobals(subject.module);
  std::map<std::string_view, std::vector<std::string_view>> spellings;
  for (const Token& token : subject.module.lexed.tokens)
    if (token.isMangled())
      spellings[token.text].push_back(token.text);

  std::vector<Edit> edits;
  unsigned number = 0;
  for (const Function& function : subject.module.functions) {
    if (&function == subject.kernel || !spellings.contains(function.name))
      continue;
    std::string name;
    do
      name = fmt::format("@f{}", ++number);
    while (taken.contains(name));
    Edit& edit = edits.emplace_back();
    for (const std::string_view spelling : spellings[function.name])
      edit.patches.push_back(subject.replace(spelling, name));
  }
  return edits;
}

/// Removes functions and variables that nothing refers to, whatever their linkage.
std::vector<Edit> removeGlobals(const Subject& subject) {
  std::map<std::string_view, size_t> counts = countGlobals(subject.module);
  std::vector<Edit> edits;
  for (const Entity& entity : subject.module.entities) {
    const bool isKernel = subject.kernel && entity.name == subject.kernel->name;
    const size_t own = std::ranges::count(entity.tokens, entity.name, &Token::text);
    if (entity.name.starts_with('@') && counts[entity.name] == own && !isKernel)
      edits.push_back({{subject.remove(textOf(entity.tokens))}});
  }
  return edits;
}

/// Removes what nothing can refer to from outside, and nothing does from inside.
std::vector<Edit> removeDeadEntities(const Subject& subject) {
  std::map<std::string_view, const Entity*> dead;
  std::vector<const Entity*> live;
  for (const Entity& entity : subject.module.entities)
    if (isRoot(entity))
      live.push_back(&entity);
    else
      dead[entity.name] = &entity;
  const auto need = [&](std::string_view name) {
    if (const auto needed = dead.extract(name))
      live.push_back(needed.mapped());
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
  for (size_t i = 0; i < live.size(); ++i)
    for (const Token& token : live[i]->tokens) {
      if (token.is(Token::Kind::Global) || token.is(Token::Kind::Local))
        need(token.text);
      else if (token.is("comdat") && !live[i]->name.empty())
        need(fmt::format("${}", live[i]->name.substr(1)));
    }

  Edit edit;
  for (const auto& [name, entity] : dead)
    edit.patches.push_back(subject.remove(textOf(entity->tokens)));
  return dead.empty() ? std::vector<Edit>() : std::vector{edit};
}

/// Removes unused parameters, with their arguments in calls and in the launch.
std::vector<Edit> removeParameters(const Subject& subject) {
  std::map<std::string_view, size_t> counts = countGlobals(subject.module);
  auto allCalls = callsIn(subject.module);
  std::vector<Edit> edits;
  for (const Function& function : subject.module.functions) {
    std::vector<const Instruction*>& calls = allCalls[function.name];
    std::erase_if(calls, [&](const Instruction* call) {
      return call->items.size() != function.parameters.size();
    });
    const bool isKernel = &function == subject.kernel;
    if (isKernel ? !subject.canChangeParameters()
                 : calls.empty() || calls.size() + 1 != counts[function.name])
      continue;
    addParameterRemovals(subject, function, calls, edits);
  }
  return edits;
}

/// Removes the result and the unused parameters of a function that nothing calls or launches.
std::vector<Edit> trimSignatures(const Subject& subject) {
  std::map<std::string_view, size_t> counts = countGlobals(subject.module);
  std::vector<Edit> edits;
  for (const Function& function : subject.module.functions) {
    if (&function == subject.kernel || counts[function.name] != 1)
      continue;
    addParameterRemovals(subject, function, {}, edits);
    const auto name = std::ranges::find(function.header, function.name, &Token::text);
    const Tokens result(function.header.begin() + 1, name);
    if (result.empty() || result.back().is("void"))
      continue;
    Edit& edit = edits.emplace_back(Edit{{subject.replace(textOf(result), "void")}});
    for (const Block& block : function.blocks)
      if (block.terminator().opcode == "ret")
        edit.patches.push_back(subject.replace(block.terminator().text(), "ret void"));
  }
  return edits;
}

/// Inlines a call of a function of one block.
std::vector<Edit> inlineCalls(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Function& caller : subject.module.functions)
    for (const Instruction* call : caller.instructions()) {
      const Function* callee = subject.module.function(call->callee);
      if (callee && callee != &caller && callee->blocks.size() == 1 &&
          callee->parameters.size() == call->items.size())
        if (std::optional<Edit> edit = inlineCall(subject, caller, *call, *callee))
          edits.push_back(std::move(*edit));
    }
  return edits;
}

}  // namespace gpu_reduce::ir
