// A PTX case as the passes see it: parsed, analysed, and joined with its trace.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "languages/ptx/dataflow.h"
#include "reducer/edit.h"
#include "reducer/keep.h"
#include "reducer/trace.h"

namespace gpu_reduce::ptx {

/// Edits that rarely win are offered only in functions of at most so many instructions.
constexpr size_t kSmallFunction = 48;

/// An instruction in its place.
struct Line {
  const Dataflow& code;
  uint32_t index;

  const Instruction* operator->() const { return &**this; }
  const Instruction& operator*() const { return code.function().instructions[index]; }
  const Effects& effects() const { return code.effects(index); }
  const Register& reg(uint32_t number) const { return code.function().registers[number]; }

  /// The registers that it writes and that `ld` and `st` can move.
  llvm::SmallVector<uint32_t, 2> results() const;
  /// Its operands but for the first, if that holds results.
  std::span<const Operand> inputs() const;
};

std::vector<Line> linesOf(const Dataflow& code);

class Program {
 public:
  /// Throws an Error if the case is not PTX, or if its launch fits no kernel. The trace must
  /// outlive this.
  Program(const Case& current, const Trace& trace);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Forgets the instructions and guards that the edit deletes. The text stays as it is, so later
  /// edits apply together with this one.
  void erase(const Edit& deletions);

  const Module& module() const { return module_; }
  const Launch& launch() const { return launch_; }
  const Trace& trace() const { return trace_; }
  const KeptRegions& kept() const { return kept_; }

  /// The functions that have bodies.
  const std::vector<Dataflow>& functions() const { return functions_; }
  /// The one that is launched. Without a launch this throws an Error, so that a pass which is about
  /// that kernel has no edits.
  const Dataflow& kernel() const;
  bool hasLaunch() const { return kernel_.has_value(); }
  bool launches(const Function& function) const {
    return kernel_ && &function == &kernel().function();
  }
  /// Of all functions.
  std::vector<Line> lines() const;

  /// Null unless the instruction calls a function by its name.
  const Function* calleeOf(const Instruction& instruction) const;

  /// Null if no thread came to the instruction, or there is no trace.
  const Trace::Site* site(const Instruction& instruction) const;
  /// The value that the focus last gave a register there.
  std::optional<uint64_t> lastValue(Line line, uint32_t reg) const;

  /// Whether a line of the kernel may compute an address. Addresses differ from run to run, so
  /// they can be neither observed nor recorded.
  bool yieldsAddress(Line line) const;

  /// `part` is a view of the module's text.
  Patch replace(std::string_view part, std::string text) const;
  /// Takes its line too, if nothing else but a comment is on it.
  Patch remove(std::string_view part) const;
  Patch insertBefore(std::string_view part, const std::string& code) const;
  Patch insertAfter(std::string_view part, const std::string& code) const;
  Patch addParameter(std::string_view type, std::string_view name, Argument argument) const;

  /// What no name in the module starts with. It depends on little but the tag, so that a candidate
  /// which an earlier case has yielded is the same text again, and needs no second test.
  std::string fresh(std::string_view tag) const;

 private:
  Launch launch_;
  KeptRegions kept_;
  const Trace& trace_;
  Module module_;
  std::vector<Dataflow> functions_;
  std::optional<size_t> kernel_;
  mutable std::vector<bool> addresses_;       ///< Found on first use.
  mutable std::set<std::string_view> names_;  ///< Likewise.
};

/// The text of an instruction, or of the part of it from `from` on, with each operand for which
/// `spelling` has a new text replaced.
std::string respell(const Instruction& instruction, std::string_view from,
                    llvm::function_ref<std::optional<std::string>(const Operand&)> spelling);

/// The operand's text with another name in it, and its sign, selector or offset kept.
std::string renamed(const Operand& operand, std::string_view oldName, std::string_view newName);

/// At most `limit` of the items, evenly spread, with the last one among them.
template <typename T>
std::vector<T> spread(const std::vector<T>& items, size_t limit) {
  const size_t count = std::min(items.size(), limit);
  std::vector<T> chosen;
  chosen.reserve(count);
  for (size_t i = 1; i <= count; ++i)
    chosen.push_back(items[i * items.size() / count - 1]);
  return chosen;
}

}  // namespace gpu_reduce::ptx
