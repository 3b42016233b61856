// Marks the accesses that could break a promise about memory: `__restrict__` or `noalias`,
// `readonly`, `memory(...)`, and that of C++ to access an object as its own type.
#pragma once

#include <set>

#include "languages/cxx/worker/marker.h"

namespace gpu_reduce::cxx {

/// For the local variables that are declared at these lines and columns, before they are promoted.
void markRestrictedLocals(Marker& marker, llvm::Function& function,
                          const std::set<std::pair<unsigned, unsigned>>& places);

/// Once the toolkit's wrappers are inlined. The types of accesses are those of their `!tbaa`.
void markPromises(Marker& marker, llvm::Module& module);

}  // namespace gpu_reduce::cxx
