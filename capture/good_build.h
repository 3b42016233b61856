// A second build of an application, whose kernels are taken to be right.
#pragma once

#include <set>

#include "capture/image.h"

namespace gpu_reduce::capture {

class GoodBuild {
 public:
  /// The contents of its executables, libraries or objects.
  explicit GoodBuild(std::vector<Blob> files) : files_(std::move(files)) {}

  /// The executable with its own libraries, or all such files below a folder. Throws an Error if
  /// there are no kernels in them.
  static GoodBuild at(const fs::path& path);

  /// The cubin or PTX that has its counterpart of a kernel in `image`. Nothing if it has none.
  std::optional<Blob> codeFor(const std::string& kernel, const Blob& image, unsigned architecture);

 private:
  struct Module {
    Blob image;
    std::set<std::string> kernels;  ///< By their portable names.
  };

  std::vector<Blob> files_;
  std::vector<Module> modules_;  ///< Made on first use.
};

}  // namespace gpu_reduce::capture
