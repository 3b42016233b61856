// Which modules a file defines and which it uses, and the order in which that has files compiled.
#pragma once

#include <set>

#include "languages/fortran/parser.h"

namespace gpu_reduce::fortran {

/// Names are in lower case.
struct Modules {
  std::set<std::string> defined, used;
};

Modules modulesOf(const Outline& outline);

/// The sources with each module before its users, and otherwise in the order that they have.
std::vector<Source> inBuildOrder(const std::vector<Source>& sources, const Parser& flang);

}  // namespace gpu_reduce::fortran
