// Reads the [launch] table of a case.
#pragma once

#include "reducer/case_table.h"
#include "reducer/tree_reader.h"
#include "support/launch.h"

namespace gpu_reduce {

/// Throws an Error that says which field is wrong.
Launch readLaunch(const Field& table, TreeReader& tree);

}  // namespace gpu_reduce
