// Gives the trees of a case's candidates, and turns down those that Clang finds fault with.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "languages/cxx/clang.h"
#include "passes/cxx/subject.h"
#include "support/cache.h"

namespace gpu_reduce::cxx {

/// A case with the tree of each source.
struct Program {
  Case current;
  std::vector<std::shared_ptr<const Tree>> trees;

  /// One for each source. They refer to this program and to the trace.
  std::vector<Subject> subjects(const Trace& trace) const;
  std::vector<Subject> subjects() const;
};

/// May be used from many threads at once.
class Reader {
 public:
  /// Throws an Error if Clang gives up on the case.
  explicit Reader(const Case& original);

  /// Throws an Error if the candidate has a kind of problem that the original does not have, or if
  /// the kernel has lost its `extern "C"` or no longer fits the launch.
  Program read(const Case& candidate) const;
  /// Nothing in place of that Error.
  std::optional<Program> tryRead(const Case& candidate) const;

  Clang& clang() const { return *clang_; }

 private:
  enum class Entry : uint8_t { Missing, Mangled, Unmangled };

  static Entry entryOf(const Program& program);
  std::shared_ptr<const Tree> parse(const Case& candidate, size_t source) const;
  Program parse(const Case& candidate) const;

  std::shared_ptr<Clang> clang_ = Clang::shared();
  mutable Cache<std::shared_ptr<const Tree>> trees_;
  std::set<uint32_t> originalProblems_;
  Entry originalEntry_;
};

}  // namespace gpu_reduce::cxx
