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
  };

  Kind kind = Kind::Remark;
  std::string text;
};

}  // namespace gpu_reduce
