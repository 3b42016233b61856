// Removes what no instruction names: functions, variables, labels, scopes, parameters, and debug
// information.
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "passes/ptx/passes.h"

namespace gpu_reduce::ptx {
namespace {

using Kind = Statement::Kind;

/// The launched kernel. Without a launch, every kernel, or in a library every function.
bool isRoot(const Program& program, const Function& function) {
  if (program.hasLaunch())
    return program.launches(function);
  return function.isDefined &&
         (function.isKernel || llvm::none_of(program.module().functions,
                                             [](const Function& other) { return other.isKernel; }));
}

/// The functions and variables that the roots reach.
struct Uses {
  explicit Uses(const Program& program)
      : module(program.module()),
        functions(module.functions.size()),
        variables(module.variables.size()) {
    for (const auto& [index, function] : llvm::enumerate(module.functions))
      if (isRoot(program, function))
        use({.kind = Operand::Kind::Function, .index = static_cast<uint32_t>(index)});
    while (!pending.empty())
      scan(pending.pop_back_val());
  }

  void use(const Operand& name) {
    std::vector<bool>& used = name.is(Operand::Kind::Function) ? functions : variables;
    if ((name.is(Operand::Kind::Function) || name.is(Operand::Kind::Variable)) &&
        !used[name.index]) {
      used[name.index] = true;
      pending.emplace_back(name.kind, name.index);
    }
  }

  void scan(std::pair<Operand::Kind, uint32_t> name) {
    if (name.first == Operand::Kind::Variable) {
      for (const Operand& value : module.variables[name.second].initialiser)
        use(value);
      return;
    }
    const Function& function = module.functions[name.second];
    const auto useName = [&](const Operand& operand) {
      if (operand.is(Operand::Kind::Register))
        variables[function.registers[operand.index].variable] = true;
      use(operand);
    };
    for (const Instruction& instruction : function.instructions)
      forEachOperand(instruction, useName);
    for (const Label& label : function.labels)
      llvm::for_each(label.targets, useName);
  }

  bool declaresAny(const Statement& declaration) const {
    const auto first = variables.begin() + declaration.index;
    return std::find(first, first + declaration.count, true) != first + declaration.count;
  }

  const Module& module;
  std::vector<bool> functions, variables;
  llvm::SmallVector<std::pair<Operand::Kind, uint32_t>> pending;
};

std::vector<bool> usedLabels(const Function& function) {
  std::vector<bool> used(function.labels.size());
  const auto use = [&](const Operand& operand) {
    if (operand.is(Operand::Kind::Label))
      used[operand.index] = true;
  };
  for (const Instruction& instruction : function.instructions)
    llvm::for_each(instruction.operands, use);
  for (const Label& label : function.labels)
    llvm::for_each(label.targets, use);
  return used;
}

void removeFromBody(const Program& program, const Function& function, const Uses& uses,
                    std::vector<Edit>& edits) {
  struct Scope {
    std::string_view open;
    bool hasNames = false;
  };
  std::vector<Scope> scopes(1);
  const std::vector<bool> labels = usedLabels(function);
  for (const Statement& statement : function.body) {
    if (statement.kind == Kind::Open) {
      scopes.push_back({statement.text});
    } else if (statement.kind == Kind::Close) {
      if (!scopes.back().hasNames)
        edits.push_back({{program.remove(scopes.back().open), program.remove(statement.text)}});
      scopes.pop_back();
    } else if (statement.kind == Kind::Label || statement.kind == Kind::Declaration) {
      if (statement.kind == Kind::Label ? labels[statement.index] : uses.declaresAny(statement))
        scopes.back().hasNames = true;
      else
        edits.push_back({{program.remove(statement.text)}});
    }
  }
}

std::vector<Edit> removeFromModule(const Program& program, const Uses& uses) {
  std::vector<Edit> edits;
  for (const Statement& statement : program.module().statements)
    if ((statement.kind == Kind::Function && !uses.functions[statement.index]) ||
        (statement.kind == Kind::Declaration && !uses.declaresAny(statement)))
      edits.push_back({{program.remove(statement.text)}});
  return edits;
}

}  // namespace

std::vector<Edit> removeUnusedNames(const Program& program) {
  const Uses uses(program);
  std::vector<Edit> edits = removeFromModule(program, uses);
  for (const auto& [index, function] : llvm::enumerate(program.module().functions))
    if (uses.functions[index])
      removeFromBody(program, function, uses, edits);
  return edits;
}

Edit removalOfUnreached(const Program& program) {
  Edit all;
  for (const Edit& edit : removeFromModule(program, Uses(program)))
    all += edit;
  return all;
}

/// The clean-up does so too, but only after it has parsed and analysed them with each candidate.
std::vector<Edit> removeUnreached(const Program& program) {
  constexpr size_t kFewestBytes = 1 << 16;
  if (program.module().text.size() < kFewestBytes)
    return {};
  const Edit edit = removalOfUnreached(program);
  return edit.weight() < kFewestBytes ? std::vector<Edit>() : std::vector{edit};
}

std::vector<Edit> removeFunctions(const Program& program) {
  std::vector<Edit> edits;
  for (const Statement& statement : program.module().statements)
    if (statement.kind == Kind::Function && !program.hasLaunch() &&
        isRoot(program, program.module().functions[statement.index]))
      edits.push_back({{program.remove(statement.text)}});
  return edits;
}

std::vector<Edit> removeUnusedParameters(const Program& program) {
  if (!program.hasLaunch())
    return {};
  const Uses uses(program);
  const Function& kernel = program.kernel().function();
  Edit edit;
  std::string list;
  for (const auto& [position, index] : llvm::enumerate(kernel.parameters)) {
    const Variable& parameter = program.module().variables[index];
    if (uses.variables[index])
      list +=
          fmt::format("{}\n\t{} {}", list.empty() ? "" : ",", parameter.attributes, parameter.text);
    else
      edit.arguments[position] = std::nullopt;
  }
  if (!edit.arguments.empty() || llvm::StringRef(kernel.parameterText).ltrim().starts_with(","))
    edit.patches.push_back(program.replace(kernel.parameterText, list + "\n"));

  // A bound on the block goes once the launch has outgrown it.
  for (const std::string_view directive : kernel.tuning)
    if (directive.starts_with(".reqntid") && kernel.requiredBlock != program.launch().block)
      edit.patches.push_back(program.remove(directive));
  return edit.patches.empty() ? std::vector<Edit>() : std::vector{edit};
}

std::vector<Edit> removeDebugInformation(const Program& program) {
  Edit edit;
  const auto strip = [&](const Statement& statement) {
    const std::string_view text = statement.text;
    if (statement.kind != Kind::Directive)
      return;
    if (text.starts_with(".loc") || text.starts_with(".file") || text.starts_with(".section"))
      edit.patches.push_back(program.remove(text));
    if (text.starts_with(".target") && text.ends_with("debug") &&
        text.find(',') != std::string_view::npos)
      edit.patches.push_back(program.replace(text.substr(text.rfind(',')), ""));
  };
  llvm::for_each(program.module().statements, strip);
  for (const Function& function : program.module().functions)
    llvm::for_each(function.body, strip);
  return edit.patches.empty() ? std::vector<Edit>() : std::vector{edit};
}

}  // namespace gpu_reduce::ptx
