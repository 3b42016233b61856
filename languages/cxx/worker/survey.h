// What the syntax tree says of a function, and its IR does not.
#pragma once

#include <set>

#include "languages/cxx/lowering.h"

namespace clang {
class FunctionDecl;
}

namespace gpu_reduce::cxx {

struct Survey {
  /// Whether it reads a pointer as one to another type.
  bool castsPointers = false;
  /// The lines and columns of its local variables that are `__restrict__`.
  std::set<std::pair<unsigned, unsigned>> restricted;
  /// The line at which it uses a `__restrict__` that is no local variable, or 0.
  unsigned otherRestrict = 0;
  std::vector<Padding> padding;  ///< Of what each parameter of a kernel points to.
};

Survey survey(const clang::FunctionDecl& function);

/// For a member of a library's class that counts on the shape of the block, such as cub::BlockScan.
Collectives collectiveOf(const clang::FunctionDecl& function);

}  // namespace gpu_reduce::cxx
