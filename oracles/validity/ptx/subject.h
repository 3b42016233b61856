// A case's kernel as PTX that means what its source means, for the interpreter to judge.
#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "oracles/execution/interpreted.h"
#include "oracles/note.h"
#include "oracles/validity/ptx/checked_build.h"
#include "reducer/case.h"

namespace gpu_reduce {

struct Subject {
  /// Null if the source cannot be turned into PTX.
  std::shared_ptr<const ptx::Module> module;
  /// With the kernel's name as compiled code has it, where that is known.
  Launch launch;
  std::string fileName;
  /// For CUDA and IR: where the module comes from, or else why there is none.
  std::shared_ptr<const CheckedBuild> build;
  std::string obstacle;

  /// There must be a module.
  ptx::Execution run(const ptx::Options& options) const;
  /// The options under which it runs as its author may count on.
  ptx::Options optionsFor(uint64_t stepLimit, const std::stop_token& stop) const;
  /// The doubts, risks and idioms of the source and of one of its runs.
  std::vector<Note> notesOn(const ptx::Execution& execution) const;
};

/// This is where each source language becomes PTX. Throws an Error if the source is malformed or
/// the launch does not fit its kernel. CUDA or IR that only the user's compilers can read gets no
/// module. Sites are needed for a trace.
Subject subjectOf(const Case& candidate, CheckedBuilder& builder, const std::stop_token& stop,
                  bool withSites = false);

}  // namespace gpu_reduce
