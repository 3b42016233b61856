// Statements and expressions in a form that Fortran and C share.
#pragma once

#include <string>
#include <vector>

#include "languages/cxx/tree.h"
#include "languages/fortran/program.h"

namespace gpu_reduce::offload {

/// Parentheses, casts and the braces around one statement have no term.
struct Term {
  enum class Kind : uint8_t { Variable, Literal, Operation };

  Kind kind = Kind::Operation;
  /// The name of a variable or a function, an operator such as `+=` or `?`, or `if`. Else empty.
  std::string word;
  std::string text;          ///< Of an expression: its tokens.
  bool isStatement = false;  ///< If so, nothing uses its value.
  size_t at = 0;             ///< Its first byte.
  std::vector<Term> parts;   ///< Subscripts, operands, arguments or statements.
};

Term termOf(const cxx::Tree& tree, const cxx::Node& node);
Term termOf(const fortran::Program& program, const fortran::Node& node);

}  // namespace gpu_reduce::offload
