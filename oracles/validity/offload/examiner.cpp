#include "oracles/validity/offload/examiner.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/dialect.h"
#include "oracles/validity/offload/reductions.h"

namespace gpu_reduce::openacc {
namespace {

const Environment kShared = {{kSharedMemory, "1"}};
const Environment kZeroed = {{kSharedMemory, "1"}, {kZeroFill, "1"}};

/// What moves data or waits in a way that the simulated device does not see. Empty if nothing does.
std::string unsimulatedIn(const Source& source, const Outline& outline, const Build& build) {
  static const RE2 call(R"((?i)\b(acc_(?:malloc|map_data|memcpy|deviceptr)\w*)\b)", RE2::Latin1);
  std::string name;
  if (RE2::PartialMatch({source.text.data(), source.text.size()}, call, &name))
    return name;
  // Compilers disagree on whether `allocate` then reaches the device.
  if (outline.declaresAllocatable)
    return "declare for allocatables and pointers";
  for (const Directive& directive : outline.directives) {
    if (directive.name == "host_data" || directive.has("default_async"))
      return "the directive " + directive.name;
    if (directive.has("deviceptr"))
      return "the clause deviceptr";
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

/// What no run on one thread can show.
void suspectText(const Source& source, const Outline& outline, Diagnosis& diagnosis) {
  if (!outline.isRead && !outline.directives.empty())
    diagnosis.suspect("unchecked-loops", {source.path},
                      "the file could not be parsed, so its loops were not checked for races");
  for (const Directive& directive : outline.directives) {
    const Position at{source.path, directive.line};
    if (const std::string word = unknownWordIn(directive); !word.empty())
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
    : comparison_(comparison), outliner_(original.setup->base) {}

Examiner::Subject Examiner::prepare(const Case& given, const std::stop_token& stop) {
  const Case program = simulator_.withPragmasExpanded(given, stop);
  Subject subject{program, outliner_.outline(program, stop)};
  subject.marked = mark(program, subject.outlines);
  subject.build = simulator_.build(subject.marked.program, stop);
  subject.sharesMemory =
      hasUnifiedMemory(program.setup->good) || hasUnifiedMemory(program.setup->bad);
  for (const auto& [source, outline] : llvm::zip(program.sources, subject.outlines)) {
    suspectText(source, outline, subject.diagnosis);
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
  return subject.diagnosis;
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
  if (needsSharing && separate.outcome.ending != Outcome::Ending::Hung)
    blameData(separate, diagnosis);
  diagnose(separate, subject.marked, subject.outlines, diagnosis);
  if (needsSharing)
    diagnosis.suspect(kUncheckedData, somewhere,
                      "its results change if the device has its own memory");
  else if (expected)
    diagnosis.suspect("other-results", somewhere,
                      "an unoptimised build that obeys the directives gives other results than the "
                      "checked build; look at scalars that a region sets but does not copy");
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
    read = simulator_.suspectOfUnsetRead(subject.program, "-O0 -fno-openacc", stop);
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

}  // namespace gpu_reduce::openacc
