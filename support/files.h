// Whole files, read and written in one step.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/blob.h"

namespace gpu_reduce {

namespace fs = std::filesystem;

/// Throws an Error that names the file and the cause.
std::string readFile(const fs::path& path);

/// Creates the folders on the way. Throws an Error that names the file and the cause.
void writeFile(const fs::path& path, std::string_view content, bool executable = false);

/// A reader sees either the old content or all of the new. The file keeps its permissions.
void replaceFile(const fs::path& path, std::string_view content);

struct File {
  Blob content;
  bool executable = false;

  bool isText() const { return content.view().find('\0') == std::string_view::npos; }
  bool operator==(const File&) const = default;
  static auto fields(auto& self) { return std::tie(self.content, self.executable); }
};

/// By path.
using Files = std::map<std::string, File>;

Hash hashOf(const Files& files);

bool isExecutable(const fs::path& path);
File loadFile(const fs::path& path);
void writeFiles(const fs::path& folder, const Files& files);

// These look at the paths alone, and not at the disk.

/// Without dots that can go, and without a slash at the end.
fs::path normal(const fs::path& path);
fs::path relativeTo(const fs::path& folder, const fs::path& path);
/// Whether it is relative, and never leads up.
bool isInside(const fs::path& path);
/// Or the folder itself.
bool isBelow(const fs::path& folder, const fs::path& path);
/// The deepest that holds all these files.
fs::path commonFolder(const std::vector<fs::path>& files);

}  // namespace gpu_reduce
