#include "oracles/validity/offload/openmp.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

namespace gpu_reduce::offload {
namespace {

/// The name of the directive or of a clause, if the checks do not know it. Else empty.
std::string unknownWordOfOpenMp(const Directive& directive) {
  static const RE2 names(
      "|(target|teams|distribute|parallel|for|do|simd|loop| )+|target ((enter |exit )?data|update)|"
      "(begin )?declare "
      "(target|simd)|atomic|taskwait|taskgroup|barrier|single|master|masked|requires"),
      clauses(
          "collapse|num_teams|num_threads|thread_limit|(dist_)?schedule|simdlen|if|default(map)?|"
          "depend|"
          "device(_type)?|proc_bind|bind|order|aligned|uniform|(not)?inbranch|nontemporal|update|"
          "read|write|capture|"
          "seq_cst|relaxed|hint|unified_(shared_memory|address)");
  for (const Clause& clause : directive.clauses) {
    const bool isKnown = clause.name == "nowait"
                             ? directive.name.starts_with("target")
                             : clause.listsVariables() || RE2::FullMatch(clause.name, clauses);
    if (!isKnown || clause.modifier.starts_with("inscan") || clause.modifier.starts_with("task"))
      return clause.name;
  }
  return RE2::FullMatch(directive.name, names) ? "" : directive.name;
}

bool startsThreads(const Directive& directive) {
  return directive.includes("parallel") || directive.includes("teams");
}

/// Whether all of its threads do something to shared data, rather than share out loops.
bool isRedundant(const Directive& construct, const Outline& outline) {
  const Range extent = outline.extentOf(construct);
  std::vector<Range> sharedOut;
  size_t distributions = 0;
  for (const Directive& inner : outline.directivesIn({construct.range.end, extent.end})) {
    const bool isOnce = inner.name == "single" || inner.name == "master" || inner.name == "masked";
    if (!inner.isEnd && (isOnce || (inner.isLoop() && bindingOf(inner, outline) == &construct) ||
                         inner.includes("distribute")))
      sharedOut.push_back(outline.extentOf(inner));
    distributions += !inner.isEnd && inner.includes("distribute");
  }
  const auto isByAll = [&](size_t at) {
    return holds(extent, at) &&
           llvm::none_of(sharedOut, [&](Range range) { return holds(range, at); });
  };
  const auto isToShared = [&](const Outline::Write& write) {
    return isByAll(write.at) && !holds(extent, write.declaredAt) &&
           !construct.lists(&Clause::privatises, write.variable);
  };
  // Teams do not wait for each other between two loops.
  return distributions > 1 || llvm::any_of(outline.writesIn(extent), isToShared) ||
         llvm::any_of(outline.otherEffects, isByAll);
}

}  // namespace

const Directive* bindingOf(const Directive& loop, const Outline& outline) {
  if (startsThreads(loop) || loop.name == "simd" || !loop.compute().empty())
    return &loop;
  for (const Directive* construct : outline.around(loop)) {
    if (startsThreads(*construct))
      return construct->includes("parallel") || loop.includes("distribute") || loop.name == "loop"
                 ? construct
                 : nullptr;
    if (!construct->compute().empty())
      break;
  }
  return nullptr;
}

bool mayRunSerially(const Directive& loop, const Outline& outline) {
  const auto mayBeOne = [](const Clause& clause) {
    const bool counts =
        clause.name == "num_teams" || clause.name == "num_threads" || clause.name == "thread_limit";
    return clause.name == "if" ||
           (counts && (clause.arguments.empty() ||
                       std::strtol(clause.arguments[0].text.c_str(), nullptr, 10) < 2));
  };
  const Directive* binding = bindingOf(loop, outline);
  return !binding ||
         llvm::any_of(llvm::concat<const Clause>(binding->clauses, loop.clauses), mayBeOne);
}

void suspectThreads(const Source& source, const Outline& outline, Diagnosis& diagnosis) {
  static const RE2 routine(
      R"((?i)\b(omp_(?:get_(?:thread_num|team_num|num_threads|num_teams|team_size|ancestor_thread_num)|set_(?:nest_)?lock|in_parallel|get_(?:active_)?level))\b)",
      RE2::Latin1);
  const bool hasChain = llvm::count_if(outline.directives,
                                       [](const Directive& any) { return any.has("depend"); }) > 1;
  bool hasOpenMp = false;
  for (const Directive& directive : outline.directives) {
    if (!directive.isOpenMp())
      continue;
    hasOpenMp = true;
    const Position at{source.path, directive.line};
    if (const std::string word = unknownWordOfOpenMp(directive); !word.empty())
      diagnosis.suspect(kUncheckedThreads, at, fmt::format("nothing checks `{}`", word), word);
    if (hasChain && source.is(Lang::Fortran) && directive.has("depend") &&
        directive.includes("target") && startsThreads(directive))
      diagnosis.suspect(kUncheckedThreads, at,
                        "nothing checks `depend` on a combined `target`, which gfortran 12 drops",
                        "depend");
    if (!directive.isEnd && startsThreads(directive) && !directive.isLoop() &&
        isRedundant(directive, outline))
      diagnosis.suspect("redundant-threads", at,
                        "all threads here work on shared data outside of a loop that is dealt out, "
                        "and nothing checks that for races");
  }
  if (std::string name;
      hasOpenMp && RE2::PartialMatch({source.text.data(), source.text.size()}, routine, &name))
    diagnosis.suspect(kUncheckedThreads, {source.path},
                      fmt::format("with {}, a run on one thread says little of one on many", name),
                      name);
}

}  // namespace gpu_reduce::offload
