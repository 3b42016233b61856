// Writes a program of one file that holds a statement of Fortran and all that it needs.
#pragma once

#include "capture/region/fortran_needs.h"
#include "support/command_line.h"

namespace gpu_reduce::capture {

/// What the main program has beside the statement.
struct Frame {
  Words declarations, before, after;
  /// For each variable that gets other bounds than it was declared with. They are deferred if they
  /// have only colons.
  std::map<fortran::Index, std::string> bounds;
};

/// Procedures go into one module, with the variables that they use. All else is the main program's.
std::string excerptOf(const FortranNeeds& needs, const Frame& frame);

}  // namespace gpu_reduce::capture
