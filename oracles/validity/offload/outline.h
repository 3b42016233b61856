// What the guards need to know of a source, whether it is Fortran or C: its directives, its loops
// and the variables that it writes.
#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "languages/cxx/clang.h"
#include "languages/directives/directives.h"
#include "languages/fortran/parser.h"
#include "oracles/validity/offload/terms.h"
#include "reducer/case.h"

namespace gpu_reduce::offload {

/// Positions are bytes.
struct Outline {
  struct Loop {
    Range range;
    size_t body = 0;         ///< Just after its head.
    std::string index;       ///< Empty for a loop that does not count.
    int concurrentLine = 0;  ///< If it is a `do concurrent`.
  };
  /// A variable that is assigned, or passed to a procedure that may assign it.
  struct Write {
    size_t at = 0;
    std::string variable;
    bool isScalar = false;
    bool isPlain = false;   ///< Numbers in a fixed place, which any bytes can overwrite.
    size_t declaredAt = 0;  ///< If that may be inside a loop.
  };

  Form form = Form::C;
  bool isRead = false;                ///< If not, it has only the directives.
  std::vector<Directive> directives;  ///< Those that `#if` skips have no name.
  std::vector<Range> statements;      ///< Of C, where constructs have no `end`. The outer first.
  std::vector<Loop> loops;            ///< In the order of the text.
  std::vector<Write> writes;
  std::vector<size_t> otherEffects;  ///< Calls, and writes through pointers and dummy arrays.
  /// The mentions of Fortran's scalars that are allocatable or pointers.
  std::vector<std::pair<size_t, std::string>> indirectScalars;
  Term body;  ///< All of the code.
  /// Where an `allocate` ends, and each array of it that `declare` keeps on the device.
  std::vector<std::pair<size_t, std::string>> declaredAllocations;

  /// Those that start in the range.
  std::span<const Directive> directivesIn(Range range) const;
  std::span<const Loop> loopsIn(Range range) const;
  std::span<const Write> writesIn(Range range) const;

  /// From a construct's directive to the end of what it applies to.
  Range extentOf(const Directive& construct) const;
  /// The loop that follows a directive, or null.
  const Loop* loopAfter(const Directive& directive) const;
  /// The compute construct that is or holds a directive, or null.
  const Directive* regionOf(const Directive& directive) const;
  /// The constructs that hold a directive, the innermost first.
  std::vector<const Directive*> around(const Directive& directive) const;
};

bool hasDoConcurrent(const Source& source);

/// With GCC's flags for OpenACC and for OpenMP, as far as a side may obey them.
Words directiveFlagsOf(const Setup& setup);

/// Thread-safe.
class Outliner {
 public:
  /// `base` is the folder that the paths of the sources are relative to. The flags turn on the
  /// directives that count.
  Outliner(const fs::path& base, Words flags) : flang_(base), flags_(std::move(flags)) {}

  /// One for each source.
  std::vector<Outline> outline(const Case& program, const std::stop_token& stop) const;

 private:
  fortran::Parser flang_;
  Words flags_;
  std::shared_ptr<cxx::Clang> clang_ = cxx::Clang::shared();
};

inline bool holds(Range range, size_t at) { return range.begin <= at && at < range.end; }

}  // namespace gpu_reduce::offload
