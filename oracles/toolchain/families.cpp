#include "oracles/toolchain/families.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "oracles/toolchain/targets.h"
#include "support/process.h"

namespace gpu_reduce {

const std::vector<Family>& families() {
  using enum Family::Kind;
  static const std::vector<Family> table = {
      {.names = "ptxas",
       .kind = Ptxas,
       .vendor = Vendor::Nvidia,
       .workarounds = {"--fmad=false", "--disable-optimizer-constants", "--dont-merge-basicblocks",
                       "--allow-expensive-optimizations=false", "--register-usage-level=0",
                       "--Ofast-compile=min"},
       .unfused = {"--fmad=false"}},
      {.names = "nvcc",
       .kind = Nvcc,
       .vendor = Vendor::Nvidia,
       .kernelFlags = {"-cubin"},
       .outputFlags = {"-ptx", "--ptx", "--cubin", "-fatbin", "--fatbin"},
       .levels = {"-Xcicc=-O0", "-Xcicc=-O1", "-Xcicc=-O2", "-Xcicc=-O3"},
       .workarounds = {"--fmad=false", "-G"},
       .unfused = {"--fmad=false"}},
      {.names = "clang clang++",
       .kind = Clang,
       .vendor = Vendor::Llvm,
       .kernelFlags = {"--cuda-device-only", "-S"},
       .workarounds = {"-fno-inline", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize",
                       "-fno-strict-aliasing", "-ffp-contract=off"},
       .unfused = {"-ffp-contract=off"}},
      {.names = "llc", .kind = Llc, .vendor = Vendor::Llvm, .unfused = {"-nvptx-fma-level=0"}},
      {.names = "opt", .kind = Opt, .vendor = Vendor::Llvm, .kernelFlags = {"-S"}},
      // GCC lists its own flags for a report to try.
      {.names = "gcc g++ gfortran", .kind = Gcc, .vendor = Vendor::Gcc},
      {.names = "flang",
       .kind = Flang,
       .vendor = Vendor::Llvm,
       .workarounds = {"-ffp-contract=off"},
       .macros = {"__flang__"}},
      {.names = "nvc nvc++ nvfortran pgcc pgc++ pgfortran",
       .kind = Nvhpc,
       .vendor = Vendor::Nvidia,
       .workarounds = {"-Mnovect", "-Mnounroll", "-Mnofma"},
       .macros = {"__NVCOMPILER", "__NVCOMPILER_MAJOR__", "__PGI", "__PGIC__"}},
      {.names = "cc c++ CC ftn f95 mpicc mpicxx mpic++ mpiCC mpif77 mpif90 mpifort nvcc_wrapper",
       .kind = Wrapper},
  };
  return table;
}

const Family* familyOf(std::string_view program) {
  // x86_64-linux-gnu-gcc-12, ptxas@12.8, ptxas-blackwell, flang-new, but not clang-tidy-wrapper.sh
  const std::string name = std::filesystem::path(program).filename();
  llvm::StringRef stem = llvm::StringRef(name).rtrim("0123456789._-@");
  for (const llvm::StringRef variant : {"-new", "-blackwell", "-trunk", "-cuda", "-cu", "-v"})
    stem.consume_back(variant);
  if (stem.contains("-gnu-") || stem.contains("-linux-"))
    stem = stem.rsplit('-').second;
  for (const Family& family : families())
    for (const llvm::StringRef known : llvm::split(family.names, ' '))
      if (known == stem ||
          (family.kind == Family::Kind::Wrapper && known == llvm::StringRef(name).split('.').first))
        return &family;
  return nullptr;
}

Family::Kind kindOfProgram(std::string_view program) {
  const Family* family = familyOf(program);
  return family ? family->kind : Family::Kind::Script;
}

bool isDriver(std::string_view program) {
  using enum Family::Kind;
  return llvm::is_contained({Nvcc, Clang, Flang, Gcc, Nvhpc}, kindOfProgram(program));
}

bool isBuild(const Side& side) {
  const auto takesOutput = [](llvm::StringRef line) { return line.contains("{out}"); };
  if (side.executable.empty() || side.compile.empty() || llvm::any_of(side.compile, takesOutput))
    return false;
  const Words first = splitCommandLine(side.compile[0]);
  return !familyOf(first[0]) || llvm::is_contained(first, "&&") ||
         (side.compile.size() > 1 && CompilerLine(first).has(CompilerLine::Role::Output));
}

std::string shortestName(const fs::path& program) {
  std::error_code absent;
  return fs::equivalent(program, findProgram(program.filename().native()), absent)
             ? program.filename()
             : program;
}

std::string harmless(const fs::path& path) {
  std::string name = path.filename();
  std::ranges::replace_if(
      name, [](char c) { return !llvm::isAlnum(c) && c != '.' && c != '-' && c != '+'; }, '_');
  return path.parent_path() / (name.starts_with('-') ? "_" + name : name);
}

Words completeCommand(const Words& words, Goal goal, const Words& inputs,
                      const std::string& output) {
  using Role = CompilerLine::Role;
  const Family* family = familyOf(words.at(0));
  CompilerLine line(words);
  // A script that does not look like a compiler gets the headers too.
  Words units = inputs;
  const auto isHeader = [](const std::string& path) { return kindOf(path).isHeader; };
  if ((family || line.has(Role::Output)) && !llvm::all_of(units, isHeader))
    std::erase_if(units, isHeader);

  const auto has = [&](const std::string& flag) { return llvm::is_contained(words, flag); };
  const auto mentions = [&](llvm::StringRef placeholder) {
    return llvm::any_of(words, [&](llvm::StringRef word) { return word.contains(placeholder); });
  };
  if (family && goal == Goal::Kernel && llvm::none_of(family->outputFlags, has)) {
    const bool needsFatbin = family->kind == Family::Kind::Nvcc && !makesOneCubin(line);
    for (const std::string& flag : needsFatbin ? Words{"-fatbin"} : family->kernelFlags)
      if (!has(flag))
        line.parts.push_back({.words = {flag}});
  }
  // Libraries on the line must come after the sources that need them.
  const auto isLibrary = [&](const CompilerLine::Part& part) {
    return goal == Goal::Program &&
           (part.option == "-l" || (part.role == Role::Input && !part.isUnit()));
  };
  if (family && !mentions("{in}"))
    line.parts.insert(llvm::find_if(line.parts, isLibrary), {.words = {"{in}"}});
  if (family && !mentions("{out}"))
    line.parts.push_back({.words = {"-o", "{out}"}});

  Words command;
  for (const std::string& word : line.words()) {
    if (word == "{in}")
      llvm::append_range(command, units);
    else
      command.push_back(
          substitute(substitute(word, "{in}", llvm::join(units, " ")), "{out}", output));
  }
  return command;
}

}  // namespace gpu_reduce
