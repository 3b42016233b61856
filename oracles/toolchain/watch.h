// Sees which processes a command starts, and which files they read.
#pragma once

#include <set>

#include "reducer/case.h"
#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {

/// Paths are absolute and normal.
struct Activity {
  struct Process {
    std::optional<size_t> caller;
    fs::path folder;
    Words words;      ///< For a script, without its interpreter.
    fs::path binary;  ///< With links followed.
    std::set<fs::path> opened;
  };

  std::vector<Process> processes;  ///< As they started.
  std::set<fs::path> opened, lookedAt, missed, written;
};

/// For one command. It sees nothing of a program that is linked statically, or of one whose
/// environment has been cleared.
class Watch {
 public:
  /// Only files in these folders are noted.
  Watch(Command& command, const std::vector<fs::path>& folders);

  Activity activity() const;

 private:
  TemporaryFolder folder_;
};

}  // namespace gpu_reduce
