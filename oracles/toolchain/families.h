// The compilers that gpu-reduce knows, and how to complete a command line for each.
#pragma once

#include <string>
#include <vector>

#include "reducer/case.h"

namespace gpu_reduce {

enum class Goal : uint8_t { Kernel, Program };

enum class Vendor : uint8_t { None, Nvidia, Llvm, Gcc };

struct Family {
  /// For the few whose flags are translated, or that a report takes apart. A wrapper hands its line
  /// to a compiler.
  enum class Kind : uint8_t {
    Plain,
    Ptxas,
    Nvcc,
    Clang,
    Opt,
    Llc,
    Flang,
    Gcc,
    Nvhpc,
    Wrapper,
    Script
  };

  std::string_view names;  ///< With spaces between.
  Kind kind = Kind::Plain;
  Vendor vendor = Vendor::None;  ///< Whose form a report fills in.
  /// Added for a kernel, unless the line has them or one of `outputFlags`.
  std::vector<std::string> kernelFlags;
  std::vector<std::string> outputFlags;
  /// What a report tries as a fix: levels, lowest first, and flags that turn something off.
  std::vector<std::string> levels = {"-O0", "-O1", "-O2", "-O3"};
  std::vector<std::string> workarounds;
  Words unfused;  ///< With these, it does not contract a product and a sum.
  /// By which a source can tell it from the compiler of the reference.
  Words macros;
};

const std::vector<Family>& families();

/// Under any folder, target prefix or version suffix. Null for other programs.
const Family* familyOf(std::string_view program);

/// Script for other programs.
Family::Kind kindOfProgram(std::string_view program);
/// Whether it compiles C, C++, CUDA or Fortran, and is no wrapper.
bool isDriver(std::string_view program);

/// Whether its commands are the user's own build: they run one after another in one folder.
bool isBuild(const Side& side);

/// The bare name if that finds the same program, so that a case can be moved.
std::string shortestName(const fs::path& program);

/// Puts the inputs in place of {in} and the output in place of {out}. For a known compiler, adds
/// whichever of them the line lacks, and the flags that select the kind of output.
Words completeCommand(const Words& words, Goal goal, const Words& inputs,
                      const std::string& output);

/// nvcc and many scripts pass names to a shell, so they get a file name that means nothing there.
std::string harmless(const fs::path& path);

}  // namespace gpu_reduce
