// From a case that shows a bug to a folder that a compiler engineer can act on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracles/judge/judge.h"
#include "report/diagnose/tools.h"

namespace gpu_reduce::report {

struct Request {
  std::optional<Vendor> vendor;     ///< By default the one whose compiler is at fault.
  std::vector<fs::path> compilers;  ///< Other versions to try, or folders of them.
  std::optional<Case> original;     ///< Taken in. The workaround is tried on it.
  JudgeOptions judging;
};

struct Report {
  Files files;  ///< report.md, run.sh and the reproducer.
  std::string title;
  std::string summary;  ///< For the user: the workarounds, and whether run.sh has shown the bug.
  Vendor vendor;
  /// For the user alone: a change to the unreduced source that avoids the bug, with a comment.
  std::string patch;
};

/// On the case that the judge has judged. Nothing is written, and nothing is sent.
Report reportOn(Judge& judge, const Request& request, const std::stop_token& stop);

}  // namespace gpu_reduce::report
