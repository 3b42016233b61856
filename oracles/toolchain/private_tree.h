// A copy of a case's files in a temporary folder, where a build or a program can do no harm.
#pragma once

#include <utility>

#include "oracles/outcome.h"
#include "oracles/toolchain/watch.h"

namespace gpu_reduce {

/// Where a case's tree lies, and what is watched of it.
struct Site {
  Site() = default;
  Site(const Case& of);

  /// The working folder's path in the copy: all of its real path if anything may look above it.
  std::string working;
  bool isWatched = false;  ///< Only where there are files that might not be needed.
  Words toolFolders;       ///< The real ones.

  static auto fields(auto& self) {
    return std::tie(self.working, self.isWatched, self.toolFolders);
  }
};

class PrivateTree {
 public:
  using Dates = std::map<std::string, fs::file_time_type>;

  explicit PrivateTree(Site site);

  const fs::path& top() const { return top_; }
  const fs::path& working() const { return working_; }

  /// Binary files get an old date. To make they are then out of date, as a user's objects are.
  void write(const Files& files);

  /// The command's folder is relative to the working folder. With `activity`, it is watched
  /// whatever the site says.
  Finished run(Command command, Seconds timeLimit, const std::stop_token& stop,
               const fs::path& input = "/dev/null", Activity* activity = nullptr);
  /// Of the commands since the last call.
  Reads takeReads() { return std::exchange(reads_, {}); }

  /// Nothing if the path lies outside.
  std::optional<std::string> nameOf(const fs::path& path) const;
  /// Of all the files that are there now.
  Dates dates() const;
  /// The text with relative paths in place of those into any copy of this site.
  std::string withoutCopies(std::string text) const;

 private:
  void note(const Activity& activity);

  Site site_;
  TemporaryFolder folder_;
  fs::path top_, working_;
  Dates binaries_;
  Reads reads_;
};

}  // namespace gpu_reduce
