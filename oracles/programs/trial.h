// One run of both sides of a program, and what a reduction keeps of the original's.
#pragma once

#include "oracles/judge.h"
#include "oracles/programs/output.h"
#include "oracles/programs/program_reference.h"

namespace gpu_reduce {

struct ProgramTrial {
  ProgramTrial() = default;
  ProgramTrial(Outcome goodOutcome, Outcome badOutcome, const CheckedRun& reference,
               const OutputComparison& comparison);

  Outcome good, bad;
  bool differs = false;
  Wrong wrong = Wrong::Unknown;

  /// Sets what the judgement says of the sides.
  void describe(Judgement& judgement) const;
};

class ProgramSymptom {
 public:
  ProgramSymptom() = default;
  explicit ProgramSymptom(const ProgramTrial& original);

  /// Whether a self-check that passed on the good side still does: the exit status is the same, and
  /// there is no line of a kind that only the bad side printed.
  bool passesSelfCheck(const Outcome& good) const;

  /// A wrong result never turns into a crash, nor one crash into another.
  bool endsAlike(const Outcome& bad) const;

  bool showsIn(const ProgramTrial& trial) const;

  bool exists() const { return exists_; }
  Wrong wrong() const { return wrong_; }

 private:
  bool exists_ = false;
  Wrong wrong_ = Wrong::Unknown;
  Outcome::Ending goodEnding_{}, badEnding_{};
  std::string badCause_, runtimeError_;
  int goodStatus_ = 0, badStatus_ = 0;
  Shapes complaints_;
};

}  // namespace gpu_reduce
