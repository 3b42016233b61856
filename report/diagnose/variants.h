// What makes the bug go away: levels, single flags and other versions of the compiler at fault.
#pragma once

#include "report/diagnose/blame.h"

namespace gpu_reduce::report {

/// A change to the suspect, and what came of it.
struct Variant {
  Change change;
  Result result;
  std::string version;  ///< If the change is another compiler.
};

struct Variants {
  std::vector<Variant> levels;    ///< Lowest first.
  std::vector<Variant> versions;  ///< Oldest first, the one at fault included.
  std::vector<Variant> others;    ///< Flags, variables, and the stage left out.

  /// The lowest level that is wrong, or an empty string.
  std::string lowestWrongLevel() const;
};

/// `named` are compilers, or folders of them, to try beside those on the PATH.
Variants tryVariants(Bench& bench, const Blame& blame, const std::vector<fs::path>& named);

/// The variants that are right, least intrusive first: newer versions, flags, the highest level,
/// older versions.
std::vector<Variant> workaroundsAmong(const Variants& variants, const Blame& blame);

}  // namespace gpu_reduce::report
