// Passes on OpenACC and OpenMP. They read only the text, so Fortran and C share them.
#pragma once

#include <optional>
#include <vector>

#include "languages/directives/directives.h"
#include "reducer/language.h"

namespace gpu_reduce::offload {

/// Adds them all, bound to a case.
void addPasses(const Case& current, std::vector<Pass>& passes);

/// For a loop that is replaced with one iteration: `parallel loop gang` becomes `parallel`.
Directive withoutLoop(Directive combined);

/// For the same, if the directive collapses more loops: that of the next one.
std::optional<Directive> collapsedLess(Directive loop);

}  // namespace gpu_reduce::offload
