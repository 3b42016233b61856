// Reads the files of a case: its sources, its data, or the whole folder of a project.
#pragma once

#include "reducer/case_table.h"

namespace gpu_reduce {

constexpr uint64_t kSourceLimit = uint64_t{256} << 20;
constexpr uint64_t kBufferLimit = uint64_t{64} << 30;

/// Notes each file among the setup's inputs. Every function throws an Error that names the field.
class TreeReader {
 public:
  /// Paths in the case are relative to the setup's folder.
  explicit TreeReader(Setup& setup) : setup_(setup) {}

  fs::path pathIn(const Field& field) const { return normal(setup_.folder / field.string()); }
  std::string load(const Field& field, const fs::path& path, uint64_t limit);

  /// In the order of the list. In a folder or pattern, units come before headers. Unless the
  /// working folder `isFixed`, it moves to sources that all lie outside it.
  std::vector<Source> readSources(const Field& list, bool isFixed);
  /// Adds a file, or all that a folder or a pattern stands for, to those of the program. Returns
  /// the path by which that knows the last.
  std::string readFiles(const Field& field);

 private:
  std::vector<fs::path> expand(const Field& field) const;

  Setup& setup_;
};

/// Adds files of a project to those of the program. Throws an Error once they are too much.
void addProjectFiles(const std::vector<fs::path>& paths, Setup& setup);

/// With its text as if it had been saved on Unix.
Source sourceFrom(std::string path, std::string_view text);

}  // namespace gpu_reduce
