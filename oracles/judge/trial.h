// One run of both sides, and what a reduction keeps of the original's.
#pragma once

#include "oracles/judge/judgement.h"

namespace gpu_reduce {

struct Trial {
  Outcome good, bad;
  Difference difference;
  Wrong wrong = Wrong::Unknown;

  /// For the user.
  std::string describe() const;
};

class Symptom {
 public:
  enum class Kind : uint8_t { None, Pattern, Endings, Status, Buffers, Prints };

  Symptom() = default;
  explicit Symptom(const Trial& original);

  Kind kind() const { return kind_; }
  explicit operator bool() const { return kind_ != Kind::None; }

  /// Whether a self-check that passed on the good side still does: it ends alike, and prints no
  /// line of a kind that only the bad side printed.
  bool passesSelfCheck(const Outcome& good) const;
  /// A wrong result never turns into a crash, nor one crash into another.
  bool endsAlike(const Outcome& bad) const;
  bool showsIn(const Trial& trial) const;

 private:
  struct End {
    explicit End(const Outcome& outcome = {});
    Outcome::Ending ending;
    std::string cause, runtimeError;
    int status;
  };

  Kind kind_ = Kind::None;
  End good_, bad_;
  Shapes complaints_;
};

/// Whether the same side is at fault. Where that was unknown, it must not turn out to be both.
/// Where neither side agreed with the reference, as with rounding, the good one may come to.
bool keepsBlame(Wrong before, Wrong after);

}  // namespace gpu_reduce
