// A translation unit, with the flags that make our Clang read it as the user's compiler does.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "support/files.h"
#include "support/source.h"

namespace gpu_reduce::cxx {

/// Stands in for whatever is on disk at its path.
struct File {
  std::string path;  ///< Absolute, so that the headers beside it are found.
  std::string text;

  static auto fields(auto& self) { return std::tie(self.path, self.text); }
};

struct Unit {
  std::vector<File> files;         ///< The main file, then any others that it may include.
  std::vector<std::string> flags;  ///< For Clang's driver.
  std::string preamble;            ///< A precompiled header, if any. See Clang::withPreamble.

  static auto fields(auto& self) { return std::tie(self.files, self.flags, self.preamble); }
};

/// One of the sources, with the others at hand. CUDA is read as the device sees it. `base` is the
/// folder that their paths are relative to.
Unit unitOf(const std::vector<Source>& sources, size_t index, const fs::path& base);

/// The toolkit that the flags name, or else that of the nvcc on the PATH. Empty if there is none.
fs::path toolkitOf(const Flags& flags, const fs::path& base);

/// The main file's #include lines of system headers that can be read ahead of all else.
std::string leadingIncludes(const Unit& unit);

}  // namespace gpu_reduce::cxx
