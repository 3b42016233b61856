// The OpenACC directives of a Fortran or C source, read from its text alone.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/source.h"

namespace gpu_reduce::openacc {

/// `#pragma acc`, or `!$acc` in Fortran's free or fixed form.
enum class Form { C, Free, Fixed };

Form formOf(const Source& source);

/// Bytes [begin, end) of the source. A range may hold continuations.
struct Range {
  size_t begin = 0, end = 0;

  bool operator==(const Range&) const = default;
};

/// What commas separate in parentheses: a variable, a section of one, or an expression.
struct Argument {
  std::string text;      ///< As written, on one line.
  std::string variable;  ///< The name that it starts with, if any. In lower case for Fortran.
  Range range;
};

struct Clause {
  std::string name;      ///< In lower case. `pcopy` and `present_or_copy` are `copy`, and so on.
  std::string modifier;  ///< Before a colon: the operator of a reduction, `readonly`, `num`.
  std::vector<Argument> arguments;
  Range range;

  /// Whether its arguments are variables rather than expressions.
  bool listsVariables() const;
  /// Whether it maps or moves data, as `copy`, `present` and `self` do.
  bool isAboutData() const;
};

struct Directive {
  std::string name;    ///< In lower case, with single blanks: `parallel loop`, `enter data`.
  bool isEnd = false;  ///< `end data` has this, and the name `data`.
  std::vector<Argument> arguments;  ///< Its own, as in `wait(1)` and `routine(f)`.
  std::vector<Clause> clauses;
  Range range;      ///< Whole lines, the last line break included.
  Range nameRange;  ///< With any `end`.
  int line = 0;     ///< The first, counted from 1.
  int lastLine = 0;
  /// The position in the list of its `end`, or for an `end`, of what it closes.
  std::optional<size_t> partner;

  const Clause* find(std::string_view clause) const;
  bool has(std::string_view clause) const { return find(clause) != nullptr; }
  /// Whether such a clause names the variable.
  bool lists(std::string_view clause, std::string_view variable) const;

  /// `parallel`, `kernels` or `serial`, alone or with `loop`. Otherwise empty.
  std::string_view compute() const;
  bool isLoop() const { return !isEnd && name.ends_with("loop"); }
  /// Whether it applies to the statement or the block that follows.
  bool isConstruct() const;
};

/// In the order of the source, those that `#if` skips too. Never fails: what it cannot read of a
/// directive is left out of the clauses.
std::vector<Directive> parse(std::string_view source, Form form);

/// Text for `directive.range`, made of its name, arguments and clauses, which may have been
/// changed. Keeps the indentation, the sentinel and the line breaks, and continues lines that are
/// too long.
std::string spell(const Directive& directive, std::string_view source, Form form);

}  // namespace gpu_reduce::openacc
