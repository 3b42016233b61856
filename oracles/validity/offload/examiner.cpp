#include "oracles/validity/offload/examiner.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/dialect.h"
#include "oracles/validity/offload/openmp.h"
#include "oracles/validity/offload/reductions.h"

namespace gpu_reduce::offload {
namespace {

const Environment kShared = {{kSharedMemory, "1"}};
const Environment kZeroed = {{kSharedMemory, "1"}, {kZeroFill, "1"}};

/// What moves data or waits in a way that the simulated device does not see. Empty if nothing does.
std::string unsimulatedIn(const Source& source, const Outline& outline, const Build& build) {
  static const RE2 call(
      R"((?i)\b(acc_(?:memcpy_d2d|set_default_async)|omp_(?:target_memcpy_\w+|get_mapped_ptr|get_initial_device))\b)",
      RE2::Latin1);
  std::string name;
  if (RE2::PartialMatch({source.text.data(), source.text.size()}, call, &name))
    return name;
  for (const Directive& directive : outline.directives) {
    if (directive.has("default_async"))
      return "the clause default_async";
    // A GCC that cannot offload keeps no table of declared variables.
    if (directive.name == "declare" &&
        (!outline.isRead || build.image.view().find(kDeclaredSection) == std::string::npos))
      return "the directive declare";
  }
  return "";
}

/// Without our own long command line.
std::string reasonFor(const Outcome& failure) {
  return failure.ending == Outcome::Ending::Crashed
             ? failure.cause
             : failure.details.substr(failure.details.find('\n') + 1);
}

/// The name of the directive or of a clause, if the checks do not know it. Else empty.
std::string unknownWordIn(const Directive& directive) {
  static const RE2 known(
      "|(parallel|kernels|serial)( loop)?|loop|(enter |exit "
      "|host_)?data|update|wait|atomic|cache|routine|"
      "declare|init|shutdown|set|"
      "async|if|if_present|finalize|default|default_async|device_(type|num)|dtype|nohost|"
      "num_(gangs|workers)|vector_length|gang|worker|vector|seq|auto|independent|collapse|tile|"
      "read|write|capture");
  for (const Clause& clause : directive.clauses)
    if (!clause.listsVariables() && !RE2::FullMatch(clause.name, known))
      return clause.name;
  return RE2::FullMatch(directive.name, known) ? "" : directive.name;
}

/// Those that a region sets, and that no clause names.
std::set<std::string> scalarsLostIn(const Directive& region, const Outline& outline) {
  std::set<std::string> names;
  if (region.compute().empty() || region.compute() == "kernels")
    return names;
  const Range extent = outline.extentOf(region);
  for (const Outline::Write& write : outline.writesIn(extent)) {
    const auto isIndex = [&](const Outline::Loop& loop) { return loop.index == write.variable; };
    if (write.isScalar && !holds(extent, write.declaredAt) &&
        !region.lists(&Clause::listsVariables, write.variable) &&
        llvm::none_of(outline.loopsIn(extent), isIndex))
      names.insert(write.variable);
  }
  return names;
}

/// What no run on one thread can show.
void suspectText(const Source& source, const Outline& outline, Diagnosis& diagnosis) {
  if (!outline.isRead && (!outline.directives.empty() || hasDoConcurrent(source)))
    diagnosis.suspect("unchecked-loops", {source.path},
                      "the file could not be parsed, so its loops were not checked for races");
  for (const Directive& directive : outline.directives) {
    const Position at{source.path, directive.line};
    if (const std::string word = directive.isOpenMp() ? "" : unknownWordIn(directive);
        !word.empty())
      diagnosis.suspect("unknown-directive", at, fmt::format("nothing checks `{}`", word), word);
    if (directive.isLoop() && depthOf(directive) == 0)
      diagnosis.suspect(
          "unchecked-loops", at,
          "the count in `collapse` could not be worked out, so the loop was not checked for races");
    if (directive.compute() == "parallel" && asksForGangs(directive) &&
        !hasGangLoop(directive, outline))
      diagnosis.suspect("redundant-gangs", at,
                        "no loop here is dealt out among the gangs, so each does all the work, "
                        "while the host does it once");
    if (directive.name == "atomic" &&
        (directive.has("capture") || directive.has("read") || directive.has("write")))
      diagnosis.suspect("order-of-atomics", at,
                        "the results may depend on which thread comes first");
  }
}

}  // namespace

Examiner::Examiner(const Case& original, const OutputComparison& comparison)
    : comparison_(comparison),
      outliner_(original.setup->base, directiveFlagsOf(*original.setup)),
      simulator_(directiveFlagsOf(*original.setup)) {}

Examiner::Subject Examiner::prepare(const Case& given, const std::stop_token& stop) {
  const Case program = simulator_.withPragmasExpanded(given, stop);
  Subject subject{program, outliner_.outline(program, stop)};
  subject.marked = mark(program, subject.outlines);
  subject.build = simulator_.build(subject.marked.program, stop);
  subject.sharesMemory =
      hasUnifiedMemory(program.setup->good) || hasUnifiedMemory(program.setup->bad);
  for (const auto& [source, outline] : llvm::zip(program.sources, subject.outlines)) {
    subject.sharesMemory |= llvm::any_of(
        outline.directives, [](const Directive& any) { return any.has("unified_shared_memory"); });
    suspectText(source, outline, subject.diagnosis);
    suspectThreads(source, outline, subject.diagnosis);
    suspectReductions(source, outline, subject.diagnosis);
    if (const std::string what = unsimulatedIn(source, outline, subject.build); !what.empty()) {
      subject.sharesMemory = true;
      subject.diagnosis.suspect(
          kUncheckedData, {source.path},
          fmt::format("the simulated device lacks {}, so it did not check copies and waits", what));
    }
  }
  if (subject.build.failure)
    subject.diagnosis.suspect(kUnchecked, {program.sources[0].path},
                              "races and data were not checked, since GCC does not build this for "
                              "the simulated device: " +
                                  reasonFor(*subject.build.failure));
  return subject;
}

Simulation Examiner::run(const Subject& subject, const Environment& settings,
                         const std::stop_token& stop) {
  return simulator_.run(subject.program, subject.build, settings, timeLimit_, stop);
}

Diagnosis Examiner::examine(const Case& program, const Outcome* expected,
                            const std::stop_token& stop) {
  Subject subject = prepare(program, stop);
  if (subject.build.failure)
    return subject.diagnosis;
  // What looked like noise in the checked build may be the garbage in a private variable.
  if (comparison_.hasNoise() && dependsOnFill(subject, stop))
    blameUnsetRead(subject, run(subject, kShared, stop), stop);
  const Simulation first = run(subject, subject.sharesMemory ? kShared : Environment(), stop);
  if (expected && comparison_.same(*expected, first.outcome))
    diagnose(first, subject.marked, subject.outlines, subject.diagnosis);
  else
    explainDeviation(subject, first, expected, stop);

  Diagnosis& diagnosis = subject.diagnosis;
  const auto isOfThreads = [](const Doubt& doubt) {
    return doubt.key.starts_with(kUncheckedThreads);
  };
  if (diagnosis.finding && llvm::any_of(diagnosis.doubts, isOfThreads)) {
    const Finding finding = *std::exchange(diagnosis.finding, {});
    diagnosis.doubts.push_back({finding.rule + " ", "on one thread: " + finding.message});
  }
  if (diagnosis.finding && diagnosis.finding->rule == "missing-private" &&
      !diagnosis.temporaries.empty())
    diagnosis.finding->corrected = withPrivate(program, diagnosis.temporaries).sources;
  return diagnosis;
}

/// One thing changes from each run to the next, so a change in the results proves its cause.
void Examiner::explainDeviation(Subject& subject, const Simulation& separate,
                                const Outcome* expected, const std::stop_token& stop) {
  Diagnosis& diagnosis = subject.diagnosis;
  const Position somewhere{subject.program.sources[0].path};
  const Simulation shared = subject.sharesMemory ? separate : run(subject, kShared, stop);
  diagnose(shared, subject.marked, subject.outlines, diagnosis);
  if (diagnosis.finding)
    return;
  if (shared.outcome.ending == Outcome::Ending::Hung)
    return diagnosis.suspect(kUnchecked, somewhere,
                             "it runs too long on the simulated device to be checked to its end");

  const Outcome zeroed = run(subject, kZeroed, stop).outcome;
  const bool repeats = comparison_.same(shared.outcome, zeroed);
  if (!repeats && comparison_.same(shared.outcome, run(subject, kShared, stop).outcome))
    blameUnsetRead(subject, shared, stop);
  if (!repeats || !shared.outcome.finished())
    return diagnosis.suspect(kUnchecked, somewhere,
                             "it does not run reliably on the simulated device");

  const bool needsSharing = !comparison_.same(shared.outcome, separate.outcome);
  // Absent data comes first: a stale read behind it is only its effect.
  diagnose(separate, subject.marked, subject.outlines, diagnosis);
  if (needsSharing && separate.outcome.ending != Outcome::Ending::Hung)
    blameData(separate, subject.program, subject.outlines, diagnosis);
  if (!needsSharing && expected && !diagnosis.finding)
    blameUnmappedScalar(subject, *expected, stop);
  if (needsSharing)
    diagnosis.suspect(kUncheckedData, somewhere,
                      "its results change if the device has its own memory");
  else if (expected)
    diagnosis.suspect("other-results", somewhere,
                      "an unoptimised build that obeys the directives gives other results than the "
                      "checked build; look at scalars that a region sets but does not copy");
}

/// A region gets a copy of each scalar that no clause names, and what it sets there is lost.
void Examiner::blameUnmappedScalar(Subject& subject, const Outcome& expected,
                                   const std::stop_token& stop) {
  constexpr size_t kMostTried = 8;
  size_t tried = 0;
  for (const auto& [index, outline] : llvm::enumerate(subject.outlines)) {
    const Source& source = subject.program.sources[index];
    for (const Directive& region : outline.directives) {
      for (const std::string& name : scalarsLostIn(region, outline)) {
        if (++tried > kMostTried)
          return;
        const Clause clause = mapping(region.model, {.toDevice = true, .toHost = true}, {{name}});
        Subject mapped = subject;
        mapped.program.sources[index].text = withDirectives(source, [&](Directive& any) {
          any.clauses.push_back(clause);
          return any.range == region.range;
        });
        mapped.build = simulator_.build(mapped.program, stop);
        if (!mapped.build.failure && comparison_.same(expected, run(mapped, kShared, stop).outcome))
          return subject.diagnosis.accuse(
              "missing-copyout", {source.path, region.line},
              fmt::format("the region sets its own copy of the scalar {}, and the host goes on "
                          "with the old value; add {}",
                          name, spell(clause)));
      }
    }
  }
}

/// Exactly, and so often that a coarse clock is unlikely to mimic it.
bool Examiner::dependsOnFill(const Subject& subject, const std::stop_token& stop) {
  constexpr int kRepeats = 4;
  const OutputComparison exact({});
  const Outcome filled = run(subject, kShared, stop).outcome;
  const Outcome zeroed = run(subject, kZeroed, stop).outcome;
  bool depends = !exact.same(filled, zeroed);
  for (int repeat = 0; depends && repeat < kRepeats; ++repeat)
    depends = exact.same(filled, run(subject, kShared, stop).outcome) &&
              exact.same(zeroed, run(subject, kZeroed, stop).outcome);
  return depends;
}

void Examiner::blameUnsetRead(Subject& subject, const Simulation& simulation,
                              const std::stop_token& stop) {
  // Optimisation finds more, but with false alarms and vaguer lines. Without directives, GCC sees a
  // firstprivate variable as the one that the host left unset.
  std::optional<Position> read = simulator_.suspectOfUnsetRead(subject.program, "-O0", stop);
  if (!read)
    read = simulator_.suspectOfUnsetRead(subject.program, "-O0 -fno-openacc -fno-openmp", stop);
  if (!read)
    read = firstUnsetRead(simulation, subject.program, subject.outlines, /*inDirectives=*/false);
  if (!read)
    read = simulator_.suspectOfUnsetRead(subject.program, "-O1", stop);
  if (!read)
    read = firstUnsetRead(simulation, subject.program, subject.outlines, /*inDirectives=*/true);
  if (read)
    subject.diagnosis.accuse(
        "uninitialised", *read,
        "this reads a variable that nothing has set, and the results depend on "
        "what unset memory holds");
}

std::optional<Finding> Examiner::findUnsetRead(const Case& program, const std::stop_token& stop) {
  Subject subject = prepare(program, stop);
  blameUnsetRead(subject, subject.build.failure ? Simulation() : run(subject, kShared, stop), stop);
  return subject.diagnosis.finding;
}

}  // namespace gpu_reduce::offload
