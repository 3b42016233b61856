// Reads a case from a case.toml, from flags that say the same, or from both.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reducer/case.h"
#include "support/files.h"

namespace gpu_reduce {

struct CaseFlags {
  /// A folder with a case.toml, a .toml file, source files and folders, or a project's folder.
  std::vector<fs::path> paths;
  /// By the flag's name without dashes, with a value for each time that it was given.
  std::map<std::string, std::vector<std::string>> values;
};

/// A flag that stands for a key of the case file.
struct CaseFlag {
  const char *name, *table, *key, *help;
};

const std::vector<CaseFlag>& caseFlags();

/// The text as if it had been saved on Unix.
std::string normalised(std::string_view text);

/// As it is stated: see completed() for what its compilers add. Flags replace what the file says.
/// Throws an Error with the file, the line and the remedy.
Case readCase(const CaseFlags& flags);

}  // namespace gpu_reduce
