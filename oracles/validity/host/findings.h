// Reads the reports of the host's sanitizers and of Fortran's run-time checks.
#pragma once

#include <optional>
#include <string>

#include "oracles/validity/guard.h"

namespace gpu_reduce {

/// The source that a compiler or a sanitizer calls so, by a path that may start anywhere. Null if
/// none.
const Source* sourceAt(const fs::path& path, const Case& program);

/// Likewise, the name of a source or of a file that one includes. Empty if none.
std::string usersFileAt(const fs::path& path, const Case& program);

/// In the standard error of a checked build of the case.
std::optional<Finding> findingIn(const std::string& errors, const Case& program);

/// In the log of Valgrind: the first branch, address or output of the sources that depends on unset
/// data.
std::optional<Finding> unsetUseIn(const std::string& log, const Case& program);

}  // namespace gpu_reduce
