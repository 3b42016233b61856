#include "oracles/validity/host/host_steps.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/families.h"

namespace gpu_reduce {
namespace {

/// A Clang's or Flang's flags, without those for a device, and for GCC without those that only
/// LLVM knows.
Words forHost(const Words& flags, bool isForGcc) {
  static const RE2 ofDevice(
      "-fopenmp-(targets=|cuda-|assume-|target-|offload-).*|--(offload-|libomptarget-|rocm-).*|"
      "-foffload-.*|-X(openmp-target|offload-linker|arch_device).*|-march=(sm_|gfx).*|-nogpu.*",
      RE2::Latin1);
  static const RE2 ofLlvm(
      "-mllvm .*|-fopenmp-version=.*|-f(no-)?((slp-)?vectorize|color-diagnostics|standalone-debug)|"
      "-R.*|-W[\\w=+-]+|-flto=.*|-fuse-ld=.*|-ffp-model=(precise|strict)",
      RE2::Latin1);
  Words line{"clang"}, kept;
  llvm::append_range(line, flags);
  for (const CompilerLine parsed(line); const auto& part : llvm::drop_begin(parsed.parts)) {
    const std::string flag = llvm::join(part.words, " ");
    if (isForGcc && flag.starts_with("-fopenmp="))
      kept.emplace_back("-fopenmp");
    else if (!RE2::FullMatch(flag, ofDevice) && !(isForGcc && RE2::FullMatch(flag, ofLlvm)))
      llvm::append_range(kept, part.words);
  }
  return kept;
}

bool keepsOwnCompiler(const Source& unit, const HostOptions& options) {
  const std::string& own = unit.flags.compiler;
  return !own.empty() && !(kindOfProgram(own) == Family::Kind::Clang &&
                           (options.needsGcc || unit.is(Lang::Fortran)));
}

Words commandFor(const Source& unit, const HostOptions& options) {
  const std::string& own = unit.flags.compiler;
  const bool isClang = kindOfProgram(own) == Family::Kind::Clang;
  const bool isFortran = unit.is(Lang::Fortran), keepsOwn = keepsOwnCompiler(unit, options);
  Words words{keepsOwn ? own : isFortran ? "gfortran" : unit.is(Lang::C) ? "gcc" : "g++"};
  // Other compilers take what gfortran refuses by default.
  if (isFortran && own.empty())
    llvm::append_values(words, "-ffree-line-length-none", "-fallow-argument-mismatch");
  for (const std::string& flag : isClang ? forHost(unit.flags.words, !keepsOwn) : unit.flags.words)
    words.push_back(flag.starts_with("--cuda-path=")
                        ? "-isystem" + flag.substr(flag.find('=') + 1) + "/include"
                        : flag);
  // What is added to a source of Fortran may be newer than its standard.
  std::erase_if(words, [](const std::string& flag) {
    return flag.starts_with("--cuda-gpu-arch=") || flag.starts_with("-std=f");
  });
  std::erase_if(words, [&](const std::string& flag) {
    return llvm::any_of(options.dropped,
                        [&](const std::string& start) { return flag.starts_with(start); });
  });
  llvm::append_range(words, options.all);
  if (!(keepsOwn && isClang)) {
    words.emplace_back("-foffload=disable");
    std::erase_if(words,
                  [](const std::string& flag) { return flag.ends_with("=zero-length-array"); });
  }
  llvm::append_range(words, isFortran ? options.fortran : options.others);
  return words;
}

/// LLVM keeps its runtime under the name of GCC's too, for which it cannot stand in.
bool isOfLlvmsOpenMp(const std::string& word) {
  static const RE2 search("(?:-L|-Wl,-rpath[,=])(.*)", RE2::Latin1);
  std::string folder;
  std::error_code absent;
  return word == "-lomp" || word == "-lomptarget" ||
         (RE2::FullMatch(word, search, &folder) &&
          fs::equivalent(folder + "/libgomp.so.1", folder + "/libomp.so", absent));
}

std::string argumentFor(const Source& unit) {
  return unit.path.starts_with('-') ? "./" + unit.path : unit.path;
}

}  // namespace

std::vector<Step> hostSteps(const Case& program, const HostOptions& options) {
  // A line may name units that are not to be reduced, and those come first.
  std::vector<Source> units;
  Words libraries;
  const Source& first = program.sources[0];
  for (const std::string& word : program.setup->libraries) {
    if (Source(word).isUnit())
      units.emplace_back(word).flags = first.flags;
    else if (keepsOwnCompiler(first, options) || !isOfLlvmsOpenMp(word))
      libraries.push_back(word);
  }
  llvm::copy_if(program.sources, std::back_inserter(units), std::mem_fn(&Source::isUnit));
  if (units.empty())
    units = {first};

  // The compiler of the last language knows the libraries of all but C++.
  const Source& lead =
      std::ranges::max(units, {}, [](const Source& unit) { return unit.kind->language; });
  std::vector<Step> steps;
  Step link{.words = commandFor(lead, options), .output = "checked.out"};
  if (units.size() == 1) {
    link.words.push_back(argumentFor(lead));
  } else {
    link.words = CompilerLine(link.words).without({CompilerLine::Role::Language}).words();
    for (const Source& unit : units) {
      Step& step = steps.emplace_back(
          Step{"", commandFor(unit, options), {unit.path}, objectFor(unit.path)});
      llvm::append_values(step.words, "-c", argumentFor(unit), "-o", step.output);
      link.words.push_back(step.output);
    }
  }
  llvm::append_range(link.words, libraries);
  llvm::append_range(link.words, options.link);
  if (program.has(Lang::Fortran) &&
      llvm::any_of(units, [](const Source& unit) { return unit.is(Lang::Cxx); }))
    link.words.emplace_back("-lstdc++");
  llvm::append_values(link.words, "-lm", "-o", link.output);
  steps.push_back(std::move(link));
  return steps;
}

}  // namespace gpu_reduce
