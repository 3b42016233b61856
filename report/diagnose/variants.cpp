#include "report/diagnose/variants.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <set>
#include <span>

#include "report/diagnose/machine.h"
#include "support/error.h"
#include "support/parallel.h"

namespace gpu_reduce::report {
namespace {

using Kind = Change::Kind;

bool isOlder(const std::string& a, const std::string& b) {
  return llvm::StringRef(a).compare_numeric(b) < 0;
}

/// Each version once, except that all that the user names are tried: they may be patched builds.
std::vector<Variant> otherVersions(const Blame& blame, const std::vector<fs::path>& named,
                                   const std::stop_token& stop) {
  std::vector<fs::path> programs;
  for (const fs::path& path : named)
    if (fs::is_directory(path))
      llvm::append_range(programs, namesakesIn(path, blame.program));
    else if (familyOf(path.native()) == familyOf(blame.program))
      programs.push_back(path);
  const size_t fromUser = programs.size();
  llvm::append_range(programs, namesakesOnPath(blame.program));

  const std::vector<std::string> versions =
      inParallel(programs, [&](const fs::path& program) { return versionOf(program, stop); });
  std::set<std::string> seen{blame.version};
  std::vector<Variant> variants;
  for (size_t i = 0; i < programs.size(); ++i) {
    const bool isOnPath = findProgram(programs[i].filename().native()) == programs[i];
    if (seen.insert(versions[i]).second || i < fromUser)
      variants.push_back({.change = {Kind::Program, blame.program,
                                     isOnPath ? programs[i].filename() : programs[i]},
                          .version = versions[i]});
  }
  return variants;
}

/// The -fno- flags that undo what GCC turns on between two levels.
std::vector<std::string> gccFlagsBetween(const std::string& gcc, const std::string& low,
                                         const std::string& high, const std::stop_token& stop) {
  static const RE2 enabled(R"((?m)^ +-f([-\w]+)\s+\[enabled\])");
  std::set<std::string> names;
  for (const std::string& level : {high, low}) {
    const std::string list =
        runToEnd({{gcc, "-Q", "--help=optimizers", level}, {}, {{"LC_ALL", "C"}}}, Seconds(20),
                 stop)
            .output;
    re2::StringPiece rest(list);
    for (std::string name; RE2::FindAndConsume(&rest, enabled, &name);)
      if (level == high)
        names.insert("-fno-" + name);
      else
        names.erase("-fno-" + name);
  }
  return {names.begin(), names.end()};
}

/// Halves a list of flags for as long as one half fixes the bug.
std::optional<Variant> singleFix(Bench& bench, const Blame& blame,
                                 std::span<const std::string> flags) {
  const Change change{Kind::Flag, blame.program, llvm::join(flags, " ")};
  if (flags.empty() || !bench.test(*change.appliedTo(bench.suspect())).right())
    return std::nullopt;
  if (flags.size() == 1)
    return Variant{change, {Result::Kind::Right}};
  const size_t half = flags.size() / 2;
  const std::optional<Variant> fix = singleFix(bench, blame, flags.first(half));
  return fix ? fix : singleFix(bench, blame, flags.subspan(half));
}

std::optional<Variant> gccFlag(Bench& bench, const Blame& blame,
                               const std::vector<Variant>& levels) {
  const auto wrong = llvm::find_if(levels, [](const Variant& v) { return v.result.wrong(); });
  if (wrong == levels.begin() || wrong == levels.end())
    return std::nullopt;
  return singleFix(
      bench, blame,
      gccFlagsBetween(blame.program, wrong[-1].change.text, wrong->change.text, bench.stop()));
}

std::vector<Variant> candidatesFor(const Bench& bench, const Blame& blame,
                                   const std::vector<fs::path>& named) {
  if (!blame.stage || isBuild(bench.suspect())) {
    if (blame.part == Blame::Part::Jit && !bench.subject().launch)
      return {{{Kind::Variable, "", std::string(kPlainJit)}}};
    return {};
  }
  const Family& tool = toolOf(bench.suspect(), *blame.stage);
  const std::vector<std::string>& others = bench.control().compile;
  if (tool.kind == Family::Kind::Script && others.size() == bench.suspect().compile.size())
    return {{{Kind::Command, blame.program, others[*blame.stage]}}};
  if (tool.kind == Family::Kind::Script)
    return {{{Kind::Omission, blame.program}}};
  std::vector<Variant> variants = otherVersions(blame, named, bench.stop());
  for (const std::string& level : tool.levels)
    variants.push_back({{Kind::Level, blame.program, level}});
  for (const std::string& flag : tool.workarounds)
    variants.push_back({{Kind::Flag, blame.program, flag}});
  return variants;
}

}  // namespace

std::string Variants::lowestWrongLevel() const {
  const auto level = llvm::find_if(levels, [](const Variant& v) { return v.result.wrong(); });
  return level == levels.end() ? "" : level->change.text;
}

Variants tryVariants(Bench& bench, const Blame& blame, const std::vector<fs::path>& named) {
  const auto attempt = [&](Variant variant) {
    const Side side = *variant.change.appliedTo(bench.suspect());
    if (!side.compile.empty() || bench.subject().sources[0].is(Lang::Ptx))
      variant.result = bench.test(side);
    return variant;
  };
  Variants variants;
  for (Variant& variant : inParallel(candidatesFor(bench, blame, named), attempt)) {
    const Kind kind = variant.change.kind;
    (kind == Kind::Level     ? variants.levels
     : kind == Kind::Program ? variants.versions
                             : variants.others)
        .push_back(std::move(variant));
  }
  if (blame.vendor == Vendor::Gcc)
    if (const std::optional<Variant> flag = gccFlag(bench, blame, variants.levels))
      variants.others.push_back(*flag);
  if (!blame.version.empty())
    variants.versions.push_back(
        {{Kind::Program, blame.program, blame.program}, {Result::Kind::Wrong}, blame.version});
  std::ranges::stable_sort(variants.versions, isOlder, &Variant::version);
  return variants;
}

std::vector<Variant> workaroundsAmong(const Variants& variants, const Blame& blame) {
  std::vector<Variant> fixes, older;
  for (const Variant& version : llvm::reverse(variants.versions))
    if (version.result.right())
      (isOlder(version.version, blame.version) ? older : fixes).push_back(version);
  fixes.resize(std::min<size_t>(fixes.size(), 1));
  const auto isRight = [](const Variant& variant) { return variant.result.right(); };
  llvm::copy_if(variants.others, std::back_inserter(fixes), isRight);
  if (const auto level = std::find_if(variants.levels.rbegin(), variants.levels.rend(), isRight);
      level != variants.levels.rend())
    fixes.push_back(*level);
  if (!older.empty())
    fixes.push_back(older[0]);
  return fixes;
}

}  // namespace gpu_reduce::report
