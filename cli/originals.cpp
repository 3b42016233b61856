#include "cli/originals.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <spdlog/spdlog.h>

#include "cli/resume.h"
#include "reducer/case_reader.h"
#include "reducer/case_writer.h"
#include "support/output_folder.h"

namespace gpu_reduce::cli {
namespace {

constexpr uint64_t kLargestKept = 16 << 20;
constexpr size_t kMostKept = 64;

/// Empty if the user has no home.
fs::path store() {
  llvm::SmallString<128> cache;
  return llvm::sys::path::cache_directory(cache) ? fs::path(cache.c_str()) / "gpu-reduce/originals"
                                                 : fs::path();
}

void dropOldest(const fs::path& folder) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> byAge;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    if (OutputFolder::isOne(entry))
      byAge.emplace(entry.last_write_time(), entry);
  for (size_t kept = 0; const auto& [time, path] : byAge)
    if (++kept > kMostKept)
      fs::remove_all(path);
}

}  // namespace

void keepOriginal(const Case& original, const std::string& fingerprint) try {
  Files files = filesOf(original);
  // A patch must fit the user's own files.
  for (const Source& source : original.sources)
    files[normal(original.setup->directory / source.path)] = {Blob(source.asSaved())};
  uint64_t bytes = 0;
  for (const auto& [name, file] : files)
    bytes += file.content.size();
  const fs::path folder = store();
  if (bytes > kLargestKept || folder.empty())
    return;
  if (fs::create_directories(folder))
    fs::permissions(folder, fs::perms::owner_all);
  OutputFolder(folder / fingerprint).write(OutputFolder::Part::Result, files);
  dropOldest(folder);
} catch (const std::runtime_error& error) {
  spdlog::debug("the original is not kept: {}", error.what());
}

std::optional<Case> originalOf(const Case& result) {
  const std::string fingerprint = fingerprintIn(result.setup->folder);
  if (fingerprint.empty() || !llvm::all_of(fingerprint, llvm::isHexDigit))
    return std::nullopt;
  // Results of release 0.1.0 hold theirs.
  for (const fs::path& folder : {result.setup->folder / "original", store() / fingerprint})
    if (std::error_code absent; fs::exists(folder / "case.toml", absent))
      return readCase({.paths = {folder}});
  return std::nullopt;
}

}  // namespace gpu_reduce::cli
