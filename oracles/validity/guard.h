// Guards say whether a program is valid and what it should do. A guard that the original passes, a
// candidate must pass.
#pragma once

#include <algorithm>

#include "oracles/comparison.h"
#include "oracles/execution/harness.h"
#include "oracles/note.h"

namespace gpu_reduce {

class Reference;

enum class Validity : uint8_t { Unchecked, Sanitized, Interpreted };

/// Proof that a program is undefined.
struct Finding {
  std::string rule;
  std::string message;            ///< For the user, complete.
  uint32_t line = 0;              ///< 0 if unknown.
  std::vector<Source> corrected;  ///< The sources without that fault, if a clause is all they lack.
};

/// What the guards have found out about one case. Each adds to it in turn.
struct Examination {
  Case subject;  ///< With its kernel named as compiled code has it.
  std::optional<Finding> finding;
  Validity validity = Validity::Unchecked;
  std::vector<Note> notes;
  /// If not empty, why the case cannot be reduced even if it is allowed to be undefined.
  std::string obstacle;

  std::optional<Outcome> expected;  ///< What the reference does, if it runs to a defined end.
  Leniency leniency;                ///< How a correct compiler may differ from that.
  uint64_t steps = 0;               ///< That the interpreter has taken.
  std::shared_ptr<const Reference> kernel;  ///< Its run, for a kernel.

  void accuse(Finding proof) {
    finding = std::move(proof);
    expected.reset();
  }
  /// For what leaves the program less than checked.
  void doubt(Note::Kind kind, std::string text, std::string rule = "") {
    note({kind, std::move(text), std::move(rule)});
  }
  /// Each rule is kept once.
  void note(Note added) {
    if (added.kind == Note::Kind::Doubt || added.kind == Note::Kind::Unchecked)
      validity = Validity::Unchecked;
    if (added.rule.empty() || !has(added.rule))
      notes.push_back(std::move(added));
  }
  bool has(std::string_view rule) const { return std::ranges::count(notes, rule, &Note::rule) > 0; }
};

/// For the guards that run the sides.
struct Sides {
  Harness& harness;
  const Comparison& comparison;
  Attempt attempt;
  Outcome good, bad;  ///< Of the case that is examined, as far as they have run.
  unsigned runs = 1;  ///< That it takes to see the symptom.

  /// For a variant of that case, or of its sides.
  bool agreeOn(const Examination& examination, const Case& varied,
               const std::stop_token& stop) const;
};

/// The functions for the original are called once, in their order. Those for candidates may be
/// called from many threads at once, and turn one down by returning false or by adding a finding.
class Guard {
 public:
  virtual ~Guard() = default;

  virtual void calibrate(Examination& /*original*/, const std::stop_token& /*stop*/) {}
  /// Once the good side has run.
  virtual void calibrateOnGoodSide(Examination& /*original*/, const Sides& /*sides*/,
                                   const std::stop_token& /*stop*/) {}
  /// Once the sides are known to differ. What is found here, only the audit looks for in a result.
  virtual void calibrateOnMismatch(Examination& /*original*/, const Sides& /*sides*/,
                                   const std::stop_token& /*stop*/) {}

  /// Before any side runs.
  virtual bool admits(Examination& /*candidate*/, const std::stop_token& /*stop*/) { return true; }
  /// For a candidate that shows the symptom, which few do.
  virtual bool admitsWinner(Examination& /*candidate*/, const std::stop_token& /*stop*/) {
    return true;
  }
  /// The costliest checks, for one that is about to be kept.
  virtual bool confirms(Examination& /*candidate*/, const Sides& /*sides*/,
                        const std::stop_token& /*stop*/) {
    return true;
  }
  /// Holds later candidates to what this one has passed.
  virtual void tighten(const Examination& /*confirmed*/) {}
};

}  // namespace gpu_reduce
