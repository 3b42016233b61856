// Sorts reduced cases into groups that probably have one cause each.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "report/diagnose/findings.h"

namespace gpu_reduce::report {

/// What cases with one cause have in common.
struct Signature {
  std::string culprit;
  std::string symptom;  ///< "wrong results", or the cause of a crash or a fault.
  /// The versions that are right. A bug that another release fixes is another bug.
  std::set<std::string> fixedIn;
  std::set<std::string> operations;  ///< Shape::telling. Left empty for a crash.

  std::string title;  ///< Not compared.
};

Signature signatureOf(Bench& bench, const Findings& findings);

/// Whether all else is equal, and at least half of their operations are shared.
bool haveOneCause(const Signature& a, const Signature& b);

/// Indices into the signatures, which should be in order of size: each joins the first group whose
/// first member has its cause. Large groups come first.
std::vector<std::vector<size_t>> groupByCause(const std::vector<Signature>& signatures);

}  // namespace gpu_reduce::report
