// Finds the files that a case names by a folder or a pattern.
#pragma once

#include <vector>

#include "support/files.h"

namespace gpu_reduce {

/// Whether it is a result of gpu-reduce, or CMake's state, which names the place that it was made
/// in.
bool isLeftOver(const fs::path& path);

/// An empty file of this name stands for a folder that holds no other.
constexpr std::string_view kEmptyFolder = ".empty";

/// All files below a folder, in order, but for what is hidden or left over. Some are kEmptyFolder,
/// and not on disk.
std::vector<fs::path> filesBelow(const fs::path& folder);

bool isPattern(std::string_view text);

/// Those of filesBelow(folder) that match. `*` stays within a name, and `**/` is any folders.
std::vector<fs::path> filesMatching(const fs::path& folder, const fs::path& pattern);

}  // namespace gpu_reduce
