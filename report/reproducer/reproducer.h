// The files that show the bug without gpu-reduce: the sources, a host file for a kernel, and
// run.sh.
#pragma once

#include <map>

#include "reducer/privacy.h"
#include "report/diagnose/bench.h"

namespace gpu_reduce::report {

struct Reproducer {
  enum class Proof : uint8_t { Shown, Interpreted, NoGpu, NotShown };

  Files files;
  std::vector<std::string> sources;  ///< What the case's sources are called here.
  std::string hostFile;              ///< Empty if none is needed.
  std::string commands;              ///< Those of run.sh, without its error handling.

  /// What came of running it in an empty folder.
  Proof proof = Proof::NotShown;
  std::string output;
};

/// `sent` is the bench's case with the files that are to be sent.
Reproducer makeReproducer(Bench& bench, const Case& sent, const Identity& identity);

}  // namespace gpu_reduce::report
