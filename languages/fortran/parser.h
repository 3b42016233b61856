// Reads Fortran with the Flang that comes with gpu-reduce. Flang runs in child processes, so that a
// crash costs one file.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "languages/fortran/program.h"
#include "support/cache.h"
#include "support/files.h"
#include "support/source.h"

namespace gpu_reduce::fortran {

/// May be used from many threads at once. It remembers the files that it has read.
class Parser {
 public:
  /// `base` is the folder that the paths of the sources and of their flags are relative to.
  explicit Parser(fs::path base);
  ~Parser();

  /// A token's source is a position among the files. Those that Flang cannot read, or that are not
  /// Fortran, are listed as unread; they may still be included.
  Program parse(const std::vector<Source>& files) const;
  /// Of one of them, which is Fortran.
  std::shared_ptr<const Outline> outline(const Source& file,
                                         const std::vector<Source>& files) const;

 private:
  struct Worker;

  Outline ask(const Source& file, const std::vector<Source>& files, bool isRetry = false) const;

  fs::path base_;
  mutable Cache<std::shared_ptr<const Outline>> outlines_;
  mutable std::mutex mutex_;  ///< For what follows.
  mutable std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace gpu_reduce::fortran
