// What the worker can be asked. A request has a name and a type of reply; worker/main.cpp lists who
// answers it.
#pragma once

#include <string>
#include <string_view>
#include <tuple>

#include "languages/cxx/tree.h"
#include "languages/cxx/unit.h"

namespace gpu_reduce::cxx {

/// Writes the unit as a precompiled header, and says whether it could.
struct Precompile {
  static constexpr std::string_view kName = "precompile";
  using Reply = bool;

  Unit unit;
  std::string output;

  static auto fields(auto& self) { return std::tie(self.unit, self.output); }
};

/// Describes the main file of a unit, as far as Clang can read it. The tree is not yet linked.
struct Parse {
  static constexpr std::string_view kName = "parse";
  using Reply = Tree;

  Unit unit;

  static auto fields(auto& self) { return std::tie(self.unit); }
};

/// Gives the paths of the files that the preprocessor reads.
struct Includes {
  static constexpr std::string_view kName = "includes";
  using Reply = std::vector<std::string>;

  Unit unit;

  static auto fields(auto& self) { return std::tie(self.unit); }
};

/// Lays a source out in LLVM's style.
struct Format {
  static constexpr std::string_view kName = "format";
  using Reply = std::string;

  File file;

  static auto fields(auto& self) { return std::tie(self.file); }
};

}  // namespace gpu_reduce::cxx
