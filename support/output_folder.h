// A folder that commands write to. It keeps a list of what they wrote, so that nothing else in it
// is ever replaced or deleted.
#pragma once

#include <map>
#include <set>

#include "support/descriptor.h"
#include "support/files.h"

namespace gpu_reduce {

/// Every function throws an Error that names the file, rather than touch one that is not ours or
/// that has been changed since it was written.
class OutputFolder {
 public:
  /// Files that are written, and replaced, together. A new result also replaces the report.
  enum class Part : uint8_t { Result, Report, Other };

  /// Makes nothing yet. Throws an Error if another process is writing there.
  explicit OutputFolder(const fs::path& path);

  const fs::path& path() const { return path_; }
  /// The path for a message: from the current folder, unless that is longer.
  std::string name() const;

  /// Throws what writing a part with files of these names would.
  void requireRoom(Part part, const std::vector<std::string>& names) const;
  /// If this is killed, `wholeIn` finds the old files or the new, and never some of each.
  void write(Part part, const Files& files);

  /// The files that are there although no command wrote them. At most a few.
  std::vector<std::string> strangers() const;
  std::set<std::string> written() const;

  static bool isOne(const fs::path& folder);
  /// The folder itself, or the copy that stands in for it while it is being rewritten.
  static fs::path wholeIn(const fs::path& folder);

 private:
  struct Entry {
    Part part;
    std::string digest;
    auto operator<=>(const Entry&) const = default;
  };
  /// A file has two entries while it is being replaced.
  using Manifest = std::multimap<std::string, Entry>;

  void open(const fs::path& folder);
  void create(Part part, const Files& files);
  void update(Part part, const Files& files);
  void requireOurs(const std::string& name, Part part) const;
  void stage(const Files& files, const std::set<std::string>& changed) const;
  void put(const std::string& name, const File& file) const;
  void save(Manifest manifest);

  const fs::path path_;
  fs::path folder_;  ///< Where the files go. A new folder gets its name only once it is whole.
  Descriptor lock_;
  Manifest manifest_;
  /// What this process has written or verified. The hash of a large file is not taken each time.
  std::map<std::string, File> known_;
};

}  // namespace gpu_reduce
