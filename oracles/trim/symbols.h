// Short names in place of mangled ones, which spell out the user's types and namespaces.
#pragma once

#include "reducer/case.h"

namespace gpu_reduce {

/// The boldest first. None if the kernel's name is short and nothing is mangled.
std::vector<Case> withShortNames(const Case& subject);

}  // namespace gpu_reduce
