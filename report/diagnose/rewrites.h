// Small changes to a source that keep its meaning, and may keep a compiler from going wrong.
#pragma once

#include <stop_token>

#include "reducer/edit.h"

namespace gpu_reduce::report {

struct SourceRewrite {
  Edit edit;
  std::string place;      ///< "physics.f90:52"
  std::string construct;  ///< What it is applied to: "`collapse` on acc parallel loop".
};

/// Those of one kind, which can be applied together.
struct RewriteKind {
  std::string_view advice;  ///< "hide a value from the optimiser"
  std::vector<SourceRewrite> rewrites;
  /// Whether a program is still fit for use with them. Else they only tell where the fault is.
  bool isUsable = true;
};

/// The least intrusive come first.
std::vector<RewriteKind> rewritesOf(const Case& subject, const std::stop_token& stop);

/// For PTX with line information: one for each line of its source, which hides the results of that
/// line's instructions from ptxas. Only instructions like those of the reduced case are taken.
RewriteKind rewritesOfPtx(const Case& original, const Case& reduced);

}  // namespace gpu_reduce::report
