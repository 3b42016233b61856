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

struct Execution {
  Blob image;
  Environment environment;
  Fill fill = Fill::Pattern;  ///< Of the heap.
  Seconds timeLimit{60};
  Invocation invocation;
  Site site;
  Files libraries;  ///< Shared ones that the image needs, by name.

  static auto fields(auto& self) {
    return std::tie(self.image, self.environment, self.fill, self.timeLimit, self.invocation,
                    self.site, self.libraries);
  }
};

/// With the input and the files of the case. It is not watched.
Execution executionOf(const Case& program, Blob image, Environment variables, Fill fill,
                      Seconds timeLimit);

/// A signal is a fault; any exit status is a finish. The outcome's device is the GPU if the program
/// loaded its driver, and else the host.
Outcome execute(const Execution& execution, const std::stop_token& stop);

}  // namespace gpu_reduce
