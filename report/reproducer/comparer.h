// The lines of run.sh that compare what two programs print, as the judge's comparison does.
#pragma once

#include "oracles/output.h"

namespace gpu_reduce::report {

struct Comparer {
  /// They exit with 0 if the two files agree, and else show how they differ and exit with 1.
  std::string lines;
  std::string program;  ///< For awk, if the lines need one.
};

/// `programName` is the file in which the lines look for the program.
Comparer comparerFor(const OutputComparison& comparison, const std::string& expected,
                     const std::string& actual, const std::string& programName);

}  // namespace gpu_reduce::report
