#include "capture/region/site.h"

#include <llvm/ADT/STLExtras.h>

namespace gpu_reduce::capture {

std::vector<Way> waysToRun(const std::vector<offload::Directive>& directives, bool isRegion) {
  bool movesData = false, expectsData = false;
  for (const offload::Directive& directive : directives) {
    for (const offload::Clause& clause : directive.clauses) {
      movesData |= offload::motionOf(clause).has_value();
      expectsData |= clause.name == "present" ||
                     (clause.name == "default" && offload::spell(clause) == "default(present)");
    }
  }
  std::vector<Way> ways;
  // A data clause does nothing for data that is present, so it shows only in the second way.
  if (isRegion || expectsData || !movesData)
    ways.push_back({.isMapped = !directives.empty(), .isWide = !isRegion});
  if (movesData && !expectsData)
    ways.push_back({.isMapped = false, .isWide = true});
  return ways;
}

}  // namespace gpu_reduce::capture
