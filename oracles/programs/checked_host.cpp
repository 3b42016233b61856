#include "oracles/programs/checked_host.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "oracles/programs/intent_out.h"
#include "oracles/validity/checked_build.h"
#include "support/command_line.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

using llvm::StringRef;

constexpr std::string_view kWarnings =
    "return-type uninitialized maybe-uninitialized sequence-point format implicit-int "
    "implicit-function-declaration int-conversion incompatible-pointer-types";

/// Shifting a negative number left is defined since C++20, and no compiler exploited it before.
constexpr std::string_view kSanitizers =
    "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize=shift-base,vptr "
    "-fno-sanitize-recover=all";

/// By Fill.
constexpr std::string_view kCFills[] = {"-ftrivial-auto-var-init=pattern",
                                        "-ftrivial-auto-var-init=zero"};
constexpr std::string_view kFortranFills[] = {
    "-fcheck=all,no-array-temps,no-recursion -finit-derived -finit-real=nan "
    "-finit-integer=-1431655766 -finit-logical=true -finit-character=85",
    "-finit-derived -finit-local-zero"};

/// The sides' own GCC or Clang, and then the system's GCC with as much of their flags as we know.
std::vector<std::string> commandsFor(const Case& program) {
  const Setup& setup = *program.setup;
  std::vector<std::string> commands;
  for (const Side* side : {&setup.good, &setup.bad}) {
    const Family* family =
        side->compile.size() == 1 ? familyOf(splitCommandLine(side->compile[0])[0]) : nullptr;
    if (family == familyOf("gcc"))
      commands.push_back(side->compile[0] + " -foffload=disable");
    else if (family == familyOf("clang"))
      commands.push_back(side->compile[0]);
  }
  const std::vector<std::string> flags = unitOf(program, 0).flags;
  std::vector<std::string> words{hasFortran(program) ? "gfortran"
                                 : flags[1] == "c"   ? "gcc"
                                                     : "g++"};
  llvm::copy_if(llvm::drop_begin(flags, 2), std::back_inserter(words),
                [](StringRef flag) { return !flag.starts_with("-W"); });
  if (!findProgram(words[0]).empty())
    commands.push_back(joinCommandLine(words) + " -lm");
  return commands;
}

/// Half of a small program's build goes into GNU ld. So each command is first tried with gold.
std::vector<std::string> withQuickLinks(const std::vector<std::string>& commands) {
  std::vector<std::string> all;
  for (const std::string& command : commands) {
    if (!findProgram("ld.gold").empty())
      all.push_back(command + " -fuse-ld=gold");
    all.push_back(command);
  }
  return all;
}

}  // namespace

bool hasCuda(const Case& program) {
  return llvm::any_of(llvm::seq(program.sources.size()),
                      [&](size_t source) { return isCuda(unitOf(program, source)); });
}

bool hasFortran(const Case& program) {
  return llvm::any_of(program.sources,
                      [](const Source& source) { return fortran::isFortran(source.name); });
}

void CheckedHost::calibrate(const Case& original, const std::stop_token& stop) {
  const std::vector<std::string> commands =
      hasCuda(original) ? std::vector<std::string>(1) : withQuickLinks(commandsFor(original));
  for (const bool sanitizes : {true, false})
    for (const std::string& command : commands) {
      recipe_ = {command, sanitizes, /*hasBareSecondFill=*/hasFortran(original)};
      if (hasFortran(original)) {
        flang_.emplace(command, original.setup->folder);
        if (buildLeniently(original, stop).stage == HostBuild::Stage::Linked)
          return;
        flang_.reset();
      }
      if (buildLeniently(original, stop).stage == HostBuild::Stage::Linked)
        return;
    }
}

bool CheckedHost::stopFillingOutputs(const Case& original) {
  const bool filled =
      flang_ && withFilledOutputs(original, Fill::Zero, *flang_).sources != original.sources;
  if (filled)
    flang_.reset();
  return filled;
}

/// Starts with all warnings as errors, and excuses those that the original has.
HostBuild CheckedHost::buildLeniently(const Case& original, const std::stop_token& stop) {
  static const RE2 fatalWarning(R"(\[-Werror(?:=|,-W)([\w+-]+))", RE2::Latin1);
  recipe_.warnings.clear();
  for (const StringRef name : llvm::split(kWarnings, ' '))
    recipe_.warnings.push_back("error=" + name.str());
  while (true) {
    HostBuild result = build(original, Fill::Pattern, stop);
    std::string name;
    if (!RE2::PartialMatch(result.problem, fatalWarning, &name) ||
        llvm::is_contained(recipe_.warnings, "no-error=" + name))
      return result;
    recipe_.warnings.push_back("no-error=" + name);
  }
}

HostBuild CheckedHost::build(const Case& candidate, Fill fill, const std::stop_token& stop) {
  const Case filled = flang_ ? withFilledOutputs(candidate, fill, *flang_) : candidate;
  Hasher hasher;
  hasher.add(filled.sourcesHash()).add(fill == Fill::Zero).add(recipe_.command);
  const Hash key =
      hasher.add(recipe_.sanitizesWith(fill)).add(llvm::join(recipe_.warnings, " ")).finish();
  if (const std::optional<HostBuild> known = builds_.find(key))
    return *known;
  HostBuild result = recipe_.command.empty() ? buildCuda(candidate, fill, stop)
                                             : buildWithCommand(filled, fill, stop);
  builds_.insert(key, result, result.image.size());
  return result;
}

HostBuild CheckedHost::buildWithCommand(const Case& candidate, Fill fill,
                                        const std::stop_token& stop) {
  // At any other level, GCC reasons the fill away. A program that is loaded at a fixed address
  // never collides with the sanitizer's memory.
  Side side = candidate.setup->good;
  side.compile = {fmt::format("{} -O0 -g1 -no-pie {} {} -W{}", recipe_.command,
                              recipe_.sanitizesWith(fill) ? kSanitizers : "",
                              (hasFortran(candidate) ? kFortranFills : kCFills)[fill == Fill::Zero],
                              llvm::join(recipe_.warnings, " -W"))};
  const Build built = compiler_.build(candidate, side, {}, stop);
  if (built.failure)
    return {.problem = built.failure->details};
  return {HostBuild::Stage::Linked, built.image};
}

HostBuild CheckedHost::buildCuda(const Case& candidate, Fill fill, const std::stop_token& stop) {
  const TemporaryFolder folder;
  Command link{{"c++", "-no-pie", "-o", "program"}, folder.path()};
  const std::vector<std::string> sanitizers =
      splitCommandLine(recipe_.sanitizes ? kSanitizers : "");
  llvm::append_range(link.words, sanitizers);
  HostBuild result;
  try {
    for (size_t source = 0; source < candidate.sources.size(); ++source) {
      if (isHeader(candidate.sources[source].name))
        continue;
      cxx::Unit unit = unitOf(candidate, source);
      llvm::replace(unit.flags, std::string("--cuda-device-only"), std::string("--cuda-host-only"));
      llvm::append_range(unit.flags, sanitizers);
      // GCC's sanitizer library, with which it is linked, lacks the check of function types.
      llvm::append_values(unit.flags, "-fno-sanitize=function", "-gline-tables-only", "-gdwarf-4");
      const std::string& object = link.words.emplace_back(folder / fmt::format("{}.o", source));
      clang_->ask(cxx::CompileHost{clang_->withPreamble(unit), object, fill == Fill::Zero,
                                   recipe_.warnings},
                  stop);
    }
    result.stage = HostBuild::Stage::Compiled;
    link.words.push_back(workerProgram("libgpu-reduce-runtime.so"));
    const Finished linked = runToEnd(link, Seconds(60), stop);
    if (linked.succeeded())
      return {HostBuild::Stage::Linked, Blob(readFile(folder / "program"))};
    static const RE2 missing("undefined reference to .([^'’]*)");
    std::string name;
    result.problem = RE2::PartialMatch(linked.errors, missing, &name)
                         ? fmt::format("the stand-in for the CUDA runtime lacks {}", name)
                         : linked.errors;
  } catch (const Error& error) {
    result.problem = error.what();
  }
  return result;
}

}  // namespace gpu_reduce
