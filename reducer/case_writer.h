// Lays a case out as the files of a folder that stands alone.
#pragma once

#include "reducer/case.h"

namespace gpu_reduce {

/// What the commands of a case read, and those commands.
struct Layout {
  explicit Layout(const Case& of);

  Files files;  ///< The sources, the other files of the tree, and the tools.
  /// With {case} as the top of those files.
  Side good, bad;
};

/// The layout, with case.toml and the data that it names.
Files filesOf(const Case& of);

}  // namespace gpu_reduce
