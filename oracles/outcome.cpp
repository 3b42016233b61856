#include "oracles/outcome.h"

#include <fmt/core.h>

namespace gpu_reduce {

Reads& Reads::operator+=(const Reads& more) {
  opened.insert(more.opened.begin(), more.opened.end());
  lookedAt.insert(more.lookedAt.begin(), more.lookedAt.end());
  writtenTo.insert(more.writtenTo.begin(), more.writtenTo.end());
  return *this;
}

std::string describeEnding(const Outcome& outcome) {
  constexpr std::string_view kVerbs[] = {
      "finishes", "faults: ", "hangs: ", "crashes its compiler: ", "cannot run: "};
  return fmt::format("{}{}{}{}", kVerbs[static_cast<size_t>(outcome.ending)], outcome.cause,
                     outcome.details.empty() ? "" : "\n", outcome.details);
}

}  // namespace gpu_reduce
