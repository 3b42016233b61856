// Finds the fewest rewrites of a source with which the wrong side comes out right.
#pragma once

#include "report/diagnose/bench.h"
#include "report/diagnose/rewrites.h"

namespace gpu_reduce::report {

constexpr Seconds kTimeForFix{180};

struct SourceFix {
  std::string_view advice;
  bool isUsable = false;
  std::vector<SourceRewrite> rewrites;
  std::vector<Source> before, after;
  Seconds timeBefore{}, timeAfter{};  ///< Of the wrong side's run.

  /// "physics.f90:52 and physics.f90:61"
  std::string places() const;
  /// For `patch -p1`.
  std::string patch() const;
};

/// Tries each kind in turn. Once its time is up, it settles for more rewrites than it takes.
std::optional<SourceFix> findSourceFix(const Bench& bench, bool mustBeUsable);

/// For a case of PTX: the lines of its source that the miscompiled instructions came from.
std::optional<SourceFix> findSourceLines(const Bench& original, const Case& reduced);

}  // namespace gpu_reduce::report
