#include "oracles/validity/host/checked_host.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <set>

#include "languages/cxx/lowering.h"
#include "oracles/execution/host/conditions/protocol.h"
#include "oracles/validity/host/host_steps.h"
#include "oracles/validity/host/intent_out.h"
#include "support/command_line.h"
#include "support/error.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

using llvm::StringRef;

/// Clang's sanitizers do not guard a local array of no elements.
constexpr std::string_view kWarnings =
    "return-type uninitialized maybe-uninitialized sequence-point format implicit-int "
    "implicit-function-declaration int-conversion incompatible-pointer-types zero-length-array";

/// Shifting a negative number left is defined since C++20, and no compiler exploited it before.
constexpr std::string_view kSanitizers =
    "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize=shift-base,vptr "
    "-fno-sanitize-recover=all";

/// By Fill.
constexpr std::string_view kCFills[] = {"-ftrivial-auto-var-init=pattern",
                                        "-ftrivial-auto-var-init=zero"};
constexpr std::string_view kFortranFills[] = {
    "-fcheck=all,no-array-temps,no-recursion -finit-derived -finit-real=snan "
    "-finit-integer=-1431655766 -finit-logical=true -finit-character=85",
    "-finit-derived -finit-local-zero"};

/// In C. A function of CUDA or of its libraries that the stand-in lacks then matters only if it
/// runs.
std::string stubsForMissing(const std::string& linkersErrors) {
  static const RE2 missing(R"(undefined references? to \W+((?:__)?(?:cu|nv|nccl)\w+)['’])");
  std::set<std::string> names;
  re2::StringPiece rest(linkersErrors);
  for (std::string name; RE2::FindAndConsume(&rest, missing, &name);)
    names.insert(name);
  std::string text = names.empty() ? "" : "void __gpu_reduce_lacks(const char*);\n";
  for (const std::string& name : names)
    text += fmt::format("void {0}(void) {{ __gpu_reduce_lacks(\"{0}\"); }}\n", name);
  return text;
}

/// The host runs OpenACC on one thread, and GCC refuses many atomic statements that it sanitizes.
Case withoutAtomics(Case program) {
  static const RE2 atomic(R"((?m)^[ \t]*#[ \t]*pragma[ \t]+acc[ \t]+atomic\b[^\\\n/]*(//.*)?$)",
                          RE2::Latin1);
  for (Source& source : program.sources)
    if (std::string text(source.text.view()); RE2::GlobalReplace(&text, atomic, "") > 0)
      source.text = Blob(std::move(text));
  return program;
}

}  // namespace

void CheckedHost::calibrate(const Case& original, const std::stop_token& stop) {
  const bool isCuda = original.has(Lang::Cuda), hasFortran = original.has(Lang::Fortran);
  const bool hasClang = llvm::any_of(original.sources, [](const Source& source) {
    return kindOfProgram(source.flags.compiler) == Family::Kind::Clang;
  });
  // Half of a small program's build goes into GNU ld, so each build is first tried with gold.
  const bool hasGold = !isCuda && !findProgram("ld.gold").empty();
  const auto links = [&] {
    // Before release 16, Clang refuses the second fill.
    return buildLeniently(original, stop).stage == HostBuild::Stage::Linked &&
           (!hasClang || recipe_.needsGcc ||
            build(original, Fill::Zero, stop).stage == HostBuild::Stage::Linked);
  };
  for (const bool sanitizes : {true, false}) {
    for (int needsGcc = 0; needsGcc <= hasClang; ++needsGcc) {
      for (int gold = hasGold; gold >= 0; --gold) {
        recipe_ = {needsGcc != 0, gold != 0, sanitizes, /*hasBareSecondFill=*/hasFortran};
        if (hasFortran) {
          flang_.emplace(original.setup->base);
          if (links())
            return;
          flang_.reset();
        }
        if (links())
          return;
      }
    }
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
  hasher.add(filled.sourcesHash())
      .add(fill == Fill::Zero)
      .add(recipe_.needsGcc)
      .add(recipe_.linksWithGold);
  hasher.add(candidate.setup->libraries).add(hashOf(candidate.setup->included));
  const Hash key =
      hasher.add(recipe_.sanitizesWith(fill)).add(llvm::join(recipe_.warnings, " ")).finish();
  if (const std::optional<HostBuild> known = builds_.find(key))
    return *known;
  HostBuild result = candidate.has(Lang::Cuda)
                         ? buildWithOwnClang(candidate, fill, recipe_.sanitizes, stop)
                         : buildWithCommand(withoutAtomics(filled), fill, stop);
  builds_.insert(key, result, result.image.size());
  return result;
}

HostBuild CheckedHost::buildWithCommand(const Case& candidate, Fill fill,
                                        const std::stop_token& stop) {
  // At any other level, GCC reasons the fill away. A program that is loaded at a fixed address
  // never collides with the sanitizer's memory.
  HostOptions options{.needsGcc = recipe_.needsGcc,
                      .all = splitCommandLine(fmt::format(
                          "-O0 -g1 -no-pie {} -W{}", recipe_.sanitizesWith(fill) ? kSanitizers : "",
                          llvm::join(recipe_.warnings, " -W"))),
                      .fortran = splitCommandLine(kFortranFills[fill == Fill::Zero]),
                      .others = splitCommandLine(kCFills[fill == Fill::Zero])};
  if (recipe_.linksWithGold)
    options.link = {"-fuse-ld=gold"};
  return buildWithSteps(candidate, options, stop);
}

HostBuild CheckedHost::buildPlainly(const Case& program, const std::stop_token& stop) {
  // Valgrind knows neither all of DWARF 5 nor AVX-512. The marks on dummies are Fortran 2018.
  return buildWithSteps(
      program,
      {.needsGcc = recipe_.needsGcc,
       .all = {"-O0", "-gdwarf-4", "-g1", "-w"},
       .dropped = {"-finit-", "-ftrivial-auto-var-init", "-march=", "-fsanitize", "-std=f"},
       .link = {workerProgram(conditions::kLibrary)}},
      stop);
}

HostBuild CheckedHost::buildWithOtherCompiler(const Case& program, const std::stop_token& stop) {
  const bool usesClang = kindOfProgram(program.sources[0].flags.compiler) == Family::Kind::Clang;
  if (usesClang && !recipe_.needsGcc)
    return buildWithSteps(program, {.needsGcc = true, .all = {"-O0", "-w"}}, stop);
  return buildWithOwnClang(program, Fill::Pattern, /*sanitizes=*/false, stop);
}

HostBuild CheckedHost::buildWithSteps(const Case& candidate, const HostOptions& options,
                                      const std::stop_token& stop) {
  try {
    const Build built = compiler_.build(candidate, hostSteps(candidate, options), stop);
    if (built.failure)
      return {.problem = built.failure->details};
    return {HostBuild::Stage::Linked, built.image};
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

HostBuild CheckedHost::buildWithOwnClang(const Case& candidate, Fill fill, bool sanitizes,
                                         const std::stop_token& stop) {
  const TemporaryFolder folder;
  Command link{{"c++", "-no-pie", "-o", "program"}, folder.path()};
  const std::vector<std::string> sanitizers = splitCommandLine(sanitizes ? kSanitizers : "");
  llvm::append_range(link.words, sanitizers);
  HostBuild result;
  try {
    for (size_t source = 0; source < candidate.sources.size(); ++source) {
      if (!candidate.sources[source].isUnit())
        continue;
      cxx::Unit unit = cxx::unitOf(candidate.sources, source, candidate.setup->base);
      llvm::replace(unit.flags, std::string("--cuda-device-only"), std::string("--cuda-host-only"));
      llvm::append_range(unit.flags, sanitizers);
      // GCC's sanitizer library, with which it is linked, lacks the check of function types.
      llvm::append_values(unit.flags, "-fno-sanitize=function", "-gline-tables-only", "-gdwarf-4");
      const std::string& object = link.words.emplace_back(folder / fmt::format("{}.o", source));
      clang_->ask(cxx::CompileHost{clang_->withPreamble(unit), object, fill == Fill::Zero,
                                   recipe_.warnings, candidate.sources[source].path},
                  stop);
    }
    result.stage = HostBuild::Stage::Compiled;
    link.words.push_back(
        candidate.has(Lang::Cuda) ? workerProgram("libgpu-reduce-runtime.so").native() : "-lgomp");
    // With NVIDIA's own libraries, what the stand-in lacks would go unnoticed.
    llvm::copy_if(candidate.setup->libraries, std::back_inserter(link.words),
                  [](const std::string& word) {
                    return RE2::FullMatch(word, "-L/.*|-l.*|/.*") &&
                           !RE2::PartialMatch(word, "^-l(cu|nv)|/lib(cu|nv)[^/]*$");
                  });
    Finished linked = runToEnd(link, Seconds(60), stop);
    if (const std::string stubs = stubsForMissing(linked.errors); !stubs.empty()) {
      writeFile(folder / "stubs.c", stubs);
      link.words.insert(link.words.begin() + 1, {"-x", "c", "stubs.c", "-x", "none"});
      linked = runToEnd(link, Seconds(60), stop);
    }
    if (linked.succeeded())
      return {HostBuild::Stage::Linked, Blob(readFile(folder / "program"))};
    result.problem = linked.errors;
  } catch (const Error& error) {
    result.problem = error.what();
  }
  return result;
}

}  // namespace gpu_reduce
