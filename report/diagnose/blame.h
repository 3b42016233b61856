// Finds the stage, and in LLVM the pass, at which the wrong side goes wrong.
#pragma once

#include "report/diagnose/bench.h"
#include "report/diagnose/bisection.h"
#include "report/diagnose/tools.h"

namespace gpu_reduce::report {

struct Blame {
  enum class Part : uint8_t {
    Whole,  ///< Of the stage: nothing tells its parts apart.
    FrontEnd,
    Optimiser,
    BackEnd,
    Offloading,  ///< What compiles and starts a program's device code.
    Jit,         ///< The ptxas inside the driver.
    Runtime,     ///< The same code runs differently.
  };

  Part part = Part::Whole;
  std::optional<size_t> stage;  ///< Of Bench::suspect(). None for Jit and Runtime.
  std::string program, version;
  Vendor vendor = Vendor::None;
  std::optional<BadPass> pass;
  /// What the experiments showed, as sentences.
  std::vector<std::string> reasons;
  /// For a back end: the IR that it got.
  std::optional<Blob> input;

  /// "clang++ 14.0.6"
  std::string compiler() const;
  /// "the NVPTX back end of clang++ 14.0.6"
  std::string culprit() const;
};

/// Makes libgomp ask the driver for unoptimised code.
constexpr std::string_view kPlainJit = "GOMP_NVPTX_JIT=-O0";

Blame findBlame(Bench& bench);

}  // namespace gpu_reduce::report
