// The verdict on a case, with all that goes with it.
#pragma once

#include "oracles/validity/guard.h"

namespace gpu_reduce {

enum class Verdict : uint8_t { Mismatch, Agree, Error, Undefined };  ///< As exit codes.
/// The side that differs from the reference.
enum class Wrong : uint8_t { Unknown, None, Good, Bad, Both };

std::string_view nameOf(Verdict verdict);
std::string_view nameOf(Validity validity);
std::string_view nameOf(Wrong wrong);

/// How often a symptom showed.
struct Rate {
  unsigned shown = 0, runs = 0;

  bool flaky() const { return shown > 0 && shown < runs; }
  /// How many runs it takes to see the symptom 19 times in 20.
  unsigned runsNeeded() const;
};

struct Judgement {
  Verdict verdict = Verdict::Error;
  Validity validity = Validity::Unchecked;
  Wrong wrong = Wrong::Unknown;    ///< Only as far as that is proven.
  Wrong suspect = Wrong::Unknown;  ///< The side that differs from the reference, even if not.
  std::string message;
  std::vector<Note> notes;

  std::string rule;  ///< That an undefined program breaks.
  uint32_t line = 0;
  std::vector<Source> corrected;  ///< See Finding.

  bool isOfCompiling = false;  ///< If so, nothing was run, and nothing needs to be checked.
  Rate rate;
  Difference difference;  ///< With the good side's values as the expected ones.
  std::string goodOutput, badOutput;

  /// If not empty, why the case cannot be reduced although it shows the symptom.
  std::string obstacle;

  /// Whether one run with another bad side can show that the bug is gone.
  bool mayHaveWorkaround() const {
    return verdict == Verdict::Mismatch && !isOfCompiling && !rate.flaky() &&
           suspect != Wrong::Good;
  }
};

}  // namespace gpu_reduce
