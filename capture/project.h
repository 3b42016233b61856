// Finds the source of a kernel through the compile_commands.json of builds that the user has made.
#pragma once

#include <stop_token>

#include "reducer/case.h"

namespace gpu_reduce::capture {

class Project {
 public:
  /// `bad` and `good` are the files that the builds have made. Without a good one, that side gets
  /// the same lines with ptxas -O0. Throws an Error if a build has no database in the folder.
  Project(const fs::path& folder, const fs::path& bad, const std::optional<fs::path>& good);

  /// A case of the unit that has the kernel, with an empty launch. Throws an Error if there is
  /// none.
  Case unitWith(const std::string& kernel, int capability, const std::stop_token& stop) const;

 private:
  struct Entry {
    fs::path directory, object;
    std::string command;
  };
  /// By the unit.
  using Database = std::map<fs::path, Entry>;

  static Database databaseOf(const fs::path& product, const fs::path& folder);

  Database bad_;
  std::optional<Database> good_;
};

/// A case of CUDA that is to stand alone, with the project's headers that only the built-in Clang
/// reads. Any other case stays as it is.
Case withHeadersOfReference(const Case& kernel);

}  // namespace gpu_reduce::capture
