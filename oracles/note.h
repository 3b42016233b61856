// What is said of a case beside its verdict.
#pragma once

#include <cstdint>
#include <string>

namespace gpu_reduce {

/// Logic goes by the kind, and never by the text.
struct Note {
  enum class Kind : uint8_t {
    Doubt,      ///< Less than proof that the program is at fault.
    Unchecked,  ///< What no guard could check.
    Ignored,    ///< A difference that does not count.
    Machine,    ///< What was chosen for want of a GPU.
    Remark,
    Risk,   ///< Mostly harmless. It becomes a doubt if the sides differ, and is else not shown.
    Idiom,  ///< Harmless, though against the letter of a rule. Never shown.
  };

  Kind kind = Kind::Remark;
  std::string text;
  /// The same from one candidate to the next. If there is one, only a candidate of an original that
  /// has it too is kept.
  std::string rule;
};

}  // namespace gpu_reduce
