// Tries variants of a case's wrong side through its judge, and says of each whether the bug is
// still there.
#pragma once

#include "oracles/judge/judge.h"
#include "oracles/validity/ptx/reference.h"

namespace gpu_reduce::report {

struct Result {
  enum class Kind : uint8_t { Right, Wrong, Unknown };

  Kind kind = Kind::Unknown;
  std::string reason;  ///< Why it is unknown.

  bool right() const { return kind == Kind::Right; }
  bool wrong() const { return kind == Kind::Wrong; }
};

/// What the wrong side does wrong.
enum class Failure : uint8_t { Results, Crash, Pattern, Message };

/// Where the expected results come from.
enum class Authority : uint8_t { Interpreter, Control, Stated };

/// Thread-safe.
class Bench {
 public:
  /// The judge has judged its case, and outlives this. `wrong` is the side to suspect.
  Bench(const Judge& judge, Wrong wrong, const std::stop_token& stop);

  /// With its kernel named as compiled code has it.
  const Case& subject() const { return experiment_.subject(); }
  const Judgement& judgement() const { return judgement_; }
  const Comparison& comparison() const { return experiment_.comparison(); }
  const std::stop_token& stop() const { return experiment_.stop(); }
  Failure failure() const { return failure_; }
  /// Whether the source is known not to be the cause. A crash is a bug whatever the source is.
  bool isProven() const;

  /// The wrong side and the other, as the user wrote them.
  const Side& suspectAsGiven() const {
    return swapped_ ? subject().setup->good : subject().setup->bad;
  }
  const Side& controlAsGiven() const {
    return swapped_ ? subject().setup->bad : subject().setup->good;
  }
  /// The same, with all their stages.
  const Side& suspect() const { return suspect_; }
  const Side& control() const { return control_; }

  /// What a correct run gives, and a run of the wrong side that shows the bug.
  const Outcome& expected() const { return expected_; }
  const Outcome& actual() const { return actual_; }
  /// Whether each bit of a kernel's buffers has one right value.
  bool isExact() const;
  const Limits& limits() const { return experiment_.limits(); }
  Authority authority() const { return authority_; }
  Difference differenceOf(const Outcome& outcome) const {
    return experiment_.compare(expected_, outcome);
  }

  Build build(const Side& side) const { return experiment_.build(side); }
  Build buildSources(std::vector<Source> sources) const {
    return experiment_.with(std::move(sources), ShortCuts::None).build(suspectAsGiven());
  }
  Result test(const Side& side) const;
  /// What the wrong side makes of other texts of the sources, which should do the same.
  std::pair<Result, Seconds> testSources(std::vector<Source> sources, ShortCuts shortCuts) const;
  /// Judges the PTX, IR or source that a side ends in, without running any further compiler of the
  /// user's.
  Result interpret(const Side& side);

 private:
  Result resultOf(const Outcome& outcome) const;

  const Experiment experiment_;
  const Judgement judgement_;
  const bool swapped_;
  Side suspect_, control_;
  Outcome expected_, actual_;
  Authority authority_;
  Failure failure_;
  CheckedBuilder builder_;
};

}  // namespace gpu_reduce::report
