#include "reducer/paths.h"

#include <fnmatch.h>

#include <algorithm>
#include <span>

#include "support/output_folder.h"

namespace gpu_reduce {
namespace {

bool isLeftOut(const fs::path& path) {
  return path.filename().native().starts_with('.') || isLeftOver(path);
}

bool hasNothingToList(const fs::path& folder) {
  std::error_code unreadable;
  return std::all_of(fs::directory_iterator(folder, unreadable), {}, isLeftOut);
}

void addMatches(const fs::path& path, std::span<const fs::path> pattern,
                std::vector<fs::path>& matches) {
  std::error_code absent;
  if (pattern.empty()) {
    if (fs::is_directory(path, absent))
      std::ranges::copy(filesBelow(path), std::back_inserter(matches));
    else if (fs::is_regular_file(path, absent))
      matches.push_back(path);
    return;
  }
  const bool isAnyFolders = pattern[0] == "**";
  if (isAnyFolders || !isPattern(pattern[0].native()))
    addMatches(isAnyFolders ? path : path / pattern[0], pattern.subspan(1), matches);
  if (!isPattern(pattern[0].native()))
    return;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, absent)) {
    if (isLeftOut(entry))
      continue;
    if (isAnyFolders ? entry.is_directory() && !entry.is_symlink()
                     : fnmatch(pattern[0].c_str(), entry.path().filename().c_str(), 0) == 0)
      addMatches(entry, pattern.subspan(isAnyFolders ? 0 : 1), matches);
  }
}

}  // namespace

bool isLeftOver(const fs::path& path) {
  const auto has = [&](const char* name) {
    std::error_code absent;
    return fs::exists(path / name, absent);
  };
  // A project that was configured in its own folder has its CMakeLists.txt beside the cache.
  return path.filename() == "CMakeCache.txt" || path.filename() == "CMakeFiles" ||
         (has("CMakeCache.txt") && !has("CMakeLists.txt")) || OutputFolder::isOne(path) ||
         (has("result.json") && has("case.toml"));
}

std::vector<fs::path> filesBelow(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, unreadable),
       end;
       entry != end; entry.increment(unreadable)) {
    if (isLeftOut(*entry))
      entry.disable_recursion_pending();
    else if (std::error_code dangling; entry->is_regular_file(dangling))
      files.push_back(normal(*entry));
    else if (entry->is_directory(dangling) && !entry->is_symlink() && hasNothingToList(*entry))
      files.push_back(normal(*entry) / kEmptyFolder);
  }
  if (hasNothingToList(folder))
    files.push_back(normal(folder) / kEmptyFolder);
  std::ranges::sort(files);
  return files;
}

bool isPattern(std::string_view text) { return text.find_first_of("*?[") != text.npos; }

std::vector<fs::path> filesMatching(const fs::path& folder, const fs::path& pattern) {
  std::vector<fs::path> matches;
  addMatches(folder, std::vector(pattern.begin(), pattern.end()), matches);
  std::ranges::transform(matches, matches.begin(), normal);
  std::ranges::sort(matches);
  matches.erase(std::ranges::unique(matches).begin(), matches.end());
  return matches;
}

}  // namespace gpu_reduce
