// Our own unoptimised build of a CUDA or IR kernel, and what its run says about the source.
#pragma once

#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "languages/cxx/clang.h"
#include "languages/cxx/lowering.h"
#include "languages/ptx/interpreter/interpreter.h"
#include "reducer/case.h"
#include "reducer/trace.h"
#include "support/cache.h"

namespace gpu_reduce {

class CheckedBuild {
 public:
  CheckedBuild(Source source, cxx::Lowered lowered);

  const ptx::Module& module() const { return module_; }
  const std::vector<cxx::Doubt>& doubts() const { return lowered_.doubts; }
  /// The first error in the functions that it lacks because Clang refuses them.
  const std::string& error() const { return lowered_.error; }
  const cxx::KernelFacts& factsOf(const Launch& launch) const;
  std::vector<ptx::Padding> paddingOf(const Launch& launch) const;

  /// Like ptx::interpret, but a check that fails makes the run undefined, and the diagnosis speaks
  /// of the source.
  ptx::Execution run(const Launch& launch, ptx::Options options) const;

  /// From the trace of the PTX to that of the source's statements. The build must have sites.
  Trace translate(const Trace& ofPtx) const;

  /// Of the instruction on a line of the PTX, if it has one.
  const cxx::Mark* markAt(uint32_t line) const {
    return line < marks_.size() ? marks_[line] : nullptr;
  }
  /// "k.cu:12"
  std::string nameOf(const ptx::SourceLocation& location) const;

 private:
  void explain(ptx::Execution& execution) const;
  std::string_view quote(const ptx::SourceLocation& location) const;
  /// The statements around a place in the main file, innermost last.
  std::vector<const cxx::Site*> sitesAround(const ptx::SourceLocation& location) const;
  void addEnclosingSites(Trace& trace) const;

  Source source_;
  cxx::Lowered lowered_;
  ptx::Module module_;
  std::vector<const cxx::Mark*> marks_;  ///< By line.
};

/// Holds candidates to what the original's build showed without running. A null build is a source
/// that our Clang cannot compile.
class SourceGuard {
 public:
  explicit SourceGuard(const CheckedBuild* original = nullptr);

  /// Whether it builds if the original did, and has no new kind of error or doubt.
  bool admits(const CheckedBuild* candidate) const;

 private:
  bool builds_, hasErrors_;
  std::set<std::string> doubts_;
};

/// Builds the first source. Thread-safe.
class CheckedBuilder {
 public:
  /// Throws an Error if the source is neither CUDA nor IR, or does not compile.
  std::shared_ptr<const CheckedBuild> build(const Case& candidate, bool withSites,
                                            const std::stop_token& stop);

 private:
  std::shared_ptr<cxx::Clang> clang_ = cxx::Clang::shared();
  using Builds = Cache<std::shared_ptr<const CheckedBuild>>;

  /// All builders share it, since a unit that uses a library takes seconds.
  static Builds& builds();
};

}  // namespace gpu_reduce
