// Runs a built program in a private folder.
#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "oracles/outcome.h"
#include "oracles/toolchain/private_tree.h"

namespace gpu_reduce {

/// What memory holds before the program writes it. A defined program cannot tell.
enum class Fill : uint8_t { Pattern, Zero };

enum class Rounding : uint8_t { Nearest, Down, Up };

/// What a correct program's results depend on only in its timers and its last digits.
struct Conditions {
  Fill fill = Fill::Pattern;
  bool warpsClock = false;  ///< Each look at a clock then finds it a minute further on.
  Rounding rounding = Rounding::Nearest;
};

struct Execution {
  Blob image;
  Environment environment;
  Conditions conditions;
  Seconds timeLimit{60};
  Invocation invocation;
  Site site;
  Files libraries;  ///< Shared ones that the image needs, by name.

  /// Whether the outcome gets the remarks of the library of conditions; and whether it runs under
  /// Valgrind, which adds its own.
  bool takesRemarks = false, isTracked = false;

  static auto fields(auto& self) {
    return std::tie(self.image, self.environment, self.conditions, self.timeLimit, self.invocation,
                    self.site, self.libraries, self.takesRemarks, self.isTracked);
  }
};

/// With the input and the files of the case. It is not watched.
Execution executionOf(const Case& program, Blob image, Environment variables, Conditions conditions,
                      Seconds timeLimit);

/// A signal is a fault; any exit status is a finish. The outcome's device is the GPU if the program
/// loaded its driver, and else the host.
Outcome execute(const Execution& execution, const std::stop_token& stop);

}  // namespace gpu_reduce
