// The OpenACC and OpenMP directives of a Fortran or C source, read from its text alone.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/source.h"

namespace gpu_reduce::offload {

enum class Model : uint8_t { OpenAcc, OpenMp };

/// `#pragma`, or `!$` in Fortran's free or fixed form.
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
  Model model = Model::OpenAcc;

  /// Whether its arguments are variables rather than expressions.
  bool listsVariables() const;
  /// Whether it maps or moves data, as `copy`, `present` and `self` do.
  bool isAboutData() const;
  /// Whether each thread gets a copy of its variables.
  bool privatises() const;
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
  Model model = Model::OpenAcc;

  bool isOpenMp() const { return model == Model::OpenMp; }
  /// Whether that is one of the words of its name.
  bool includes(std::string_view word) const;

  const Clause* find(std::string_view clause) const;
  bool has(std::string_view clause) const { return find(clause) != nullptr; }
  /// Whether such a clause names the variable.
  bool lists(std::string_view clause, std::string_view variable) const;

  /// Whether any clause that passes the test names it.
  bool lists(bool (Clause::*test)() const, std::string_view variable) const;

  /// `parallel`, `kernels`, `serial` or `target`, if it starts a region on the device. Else empty.
  std::string_view compute() const;
  /// Whether it keeps data on the device while its block runs.
  bool isDataRegion() const { return !isEnd && (name == "data" || name == "target data"); }
  /// Whether it makes a procedure callable on the device.
  bool isRoutine() const { return !isEnd && (name == "routine" || name == "declare target"); }
  bool isLoop() const;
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

/// The source with each directive for which `change` returns true spelt anew, or removed if it has
/// lost its name.
Blob withDirectives(const Source& source, const std::function<bool(Directive&)>& change);

/// Which ways data goes between the host and the device.
struct Motion {
  bool toDevice = false, toHost = false;
};

/// Nothing unless the clause maps data.
std::optional<Motion> motionOf(const Clause& clause);

/// The clause that maps the variables so: `copyin(a)`, or `map(to: a)`.
Clause mapping(Model model, Motion motion, std::vector<Argument> variables);

/// On one line.
std::string spell(const Clause& clause);

}  // namespace gpu_reduce::offload
