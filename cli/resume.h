// Finds what an earlier run of the same reduction has left in a folder.
#pragma once

#include "reducer/case.h"
#include "reducer/size.h"

namespace gpu_reduce::cli {

/// Of the sources, the launch and the commands, as they are stated. result.json has it as "input".
std::string fingerprintOf(const Case& stated);
/// That of the result in a folder. Empty if there is none.
std::string fingerprintIn(const fs::path& folder);

/// Whether the folder holds a reduction of that input that was stopped before its end.
bool holdsUnfinished(const std::string& fingerprint, const fs::path& folder);

struct EarlierResult {
  Case stated;
  std::string verdict;
  Size original;
};

/// That of such a reduction, unless it cannot be read.
std::optional<EarlierResult> earlierResult(const std::string& fingerprint, const fs::path& folder);

/// Where the result in the language of the source goes, once a reduction has gone down a level.
fs::path sourceFolderOf(const fs::path& folder);

}  // namespace gpu_reduce::cli
