// A build of a program for the host alone, in which each source has its own flags and some of ours.
#pragma once

#include "oracles/toolchain/steps.h"

namespace gpu_reduce {

struct HostOptions {
  /// Whether a Clang of the user's is replaced by the system's GCC.
  bool needsGcc = false;
  /// They follow the user's flags, and so overrule them.
  Words all, fortran, others;
  Words dropped;  ///< The starts of the user's flags that are left out.
  Words link;     ///< After the user's libraries.
};

std::vector<Step> hostSteps(const Case& program, const HostOptions& options);

}  // namespace gpu_reduce
