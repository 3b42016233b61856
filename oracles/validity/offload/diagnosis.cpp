#include "oracles/validity/offload/diagnosis.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <algorithm>

namespace gpu_reduce::offload {
namespace {

using Kind = Event::Kind;
using Level = MarkedLoop::Level;

struct Wording {
  Kind kind;
  bool isProof;
  std::string_view rule;
  std::string_view explanation;  ///< With {earlier} and {directive}.
};

constexpr Wording kWordings[] = {
    {Kind::GangOrder, false, "race-of-gangs",
     "this and {earlier} touch the same data in one parallel region, whose gangs neither take "
     "turns nor wait for each other; split the region"},
    {Kind::Unprotected, false, "missing-atomic",
     "this and {earlier} touch the same data in different iterations of an independent loop, and "
     "only one of them is atomic"},
    {Kind::Unordered, true, "missing-wait",
     "this races with the async directive at {earlier}, which touches the same data; add a wait"},
    {Kind::Overtaken, false, "early-write",
     "the host writes what the async directive at {earlier} may have yet to copy; add a wait"},
    {Kind::NotPresent, true, "not-present",
     "this directive needs data that is not present on the device; add a data region or enter "
     "data"},
    {Kind::PartlyPresent, false, "partly-present",
     "this directive needs data of which {earlier} put only a part on the device"},
    {Kind::Unmapped, true, "not-present",
     "the device reaches for memory that no data clause covers; add one, or widen its bounds"},
    {Kind::Unattached, true, "not-attached",
     "the device follows a pointer, read at {earlier}, that still holds an address of the host; "
     "name the pointer's data in a clause after its struct is on the device, or use attach"},
    {Kind::DeviceAddress, true, "device-address",
     "the host reads or writes through an address of the device; do that in a compute region, or "
     "outside host_data"},
    {Kind::HostAddress, true, "device-address",
     "deviceptr is given an address of the host; get the device's from host_data, acc_deviceptr or "
     "acc_malloc"},
    {Kind::Redeclared, false, "redeclared",
     "this copies an allocatable of `declare` only with compilers whose `allocate` does not put it "
     "on the device; use update"},
    {Kind::StaleOnDevice, false, "missing-copyin",
     "the device reads a stale or uninitialised copy of data that is mapped at {directive} and "
     "last set at {earlier}"},
    {Kind::StaleOnHost, false, "missing-copyout",
     "the host reads a stale copy of data that is mapped at {directive} and last set at {earlier}"},
    {Kind::Output, false, "order-of-output",
     "the device prints here, in no fixed order among its threads or with the host's output"},
    {Kind::Invalid, false, "invalid-operation",
     "the device makes a NaN here, or an integer of a number that does not fit one, and what "
     "follows from that differs between processors"},
    {Kind::Dropped, false, "missing-copyout",
     "what is set at {earlier} is not what the host has once this data leaves the device"},
};

std::string spell(const Position& position) {
  return position.line > 0 ? fmt::format("{}:{}", position.file, position.line) : position.file;
}

const Wording& wordingOf(Kind kind) { return *std::ranges::find(kWordings, kind, &Wording::kind); }

std::string explain(const Observation& seen) {
  return fmt::format(
      fmt::runtime(wordingOf(seen.event.kind).explanation),
      fmt::arg("earlier", spell(seen.earlier)),
      fmt::arg("directive", seen.event.directive != 0 ? spell(seen.directive) : "its declaration"));
}

void diagnoseDependence(const Observation& seen, const MarkedLoop& loop,
                        const MarkedVariable& variable, Diagnosis& diagnosis) {
  const std::string& name = variable.name;
  if (!variable.isScalar)
    return diagnosis.accuse(
        "loop-dependence", seen.at,
        fmt::format("a race: this and {} touch the same element of {} in different iterations of "
                    "the independent loop at line {}, and one writes it; remove the dependence, "
                    "use atomic, or make the loop seq",
                    spell(seen.earlier), name, loop.line));
  const std::string explanation = fmt::format(
      "a race: {} carries a value between the iterations of the independent loop at line {}; add "
      "a reduction clause for it there, use atomic, or make the loop seq",
      name, loop.line);
  if (!variable.isReducedByRegion)
    diagnosis.accuse("missing-reduction", seen.at, explanation);
  else if (loop.level != Level::Gangs)
    diagnosis.suspect("missing-reduction", seen.at, explanation, name);
}

void diagnoseWrites(const Observation& seen, const MarkedLoop& loop, const MarkedVariable& variable,
                    Diagnosis& diagnosis) {
  if (seen.event.isLocal && loop.level == Level::Gangs)
    return;
  if (variable.isScalar && !variable.isInDataClause) {
    const auto isIt = [&](const Temporary& known) {
      return known.name == variable.name && known.loopLine == loop.line;
    };
    if (std::ranges::none_of(diagnosis.temporaries, isIt))
      diagnosis.temporaries.push_back({variable.name, seen.at, loop.line});
    if (loop.sharing == MarkedLoop::Sharing::Lenient)
      return diagnosis.watch("missing-private", variable.name);
  }
  // A compiler may keep a loop without a level to the gangs.
  const bool mayBeHarmless =
      seen.event.kind == Kind::SameWrite || (seen.event.isLocal && loop.level == Level::Unsaid);
  const std::string explanation = fmt::format(
      "a race: several iterations of the independent loop at line {} write the same {}{}; make it "
      "private, or give each its own",
      loop.line, variable.isScalar ? "variable " : "element of ", variable.name);
  if (mayBeHarmless)
    diagnosis.suspect("missing-private", seen.at, explanation, variable.name);
  else
    diagnosis.accuse("missing-private", seen.at, explanation);
}

void diagnoseRace(const Observation& seen, const MarkedProgram& marked, Diagnosis& diagnosis) {
  const MarkedLoop& loop = marked.loops.at(seen.event.loop);
  const MarkedVariable variable = seen.event.variable < 0
                                      ? MarkedVariable{"an array"}
                                      : marked.variables.at(seen.event.variable);
  if (loop.sharing == MarkedLoop::Sharing::Local && seen.event.kind != Kind::Dependence)
    return;
  if (loop.mayRunSerially)
    diagnosis.suspect("dependence", seen.at,
                      fmt::format("the iterations of the loop at line {} share {}; that is a race "
                                  "unless one thread runs them all",
                                  loop.line, variable.name),
                      variable.name);
  else if (seen.event.isOnHost && loop.sharing == MarkedLoop::Sharing::Lenient)
    diagnosis.suspect(
        "dependence-on-host", seen.at,
        fmt::format("the iterations of the independent loop at line {} share {}; that is harmless "
                    "here, on the host, but a race on a device",
                    loop.line, variable.name),
        variable.name);
  else if (seen.event.kind == Kind::Dependence)
    diagnoseDependence(seen, loop, variable, diagnosis);
  else
    diagnoseWrites(seen, loop, variable, diagnosis);
}

void diagnoseLocalOfGangs(const Observation& seen, const MarkedVariable& variable,
                          Diagnosis& diagnosis) {
  if (variable.mayBeDealtToGangs)
    diagnosis.suspect("private-to-gangs", seen.at,
                      fmt::format("each gang has its own {}, which lacks what other gangs wrote at "
                                  "{}; give that loop a lower level, or map the variable",
                                  variable.name, spell(seen.earlier)),
                      variable.name);
}

const Directive* directiveAt(const Position& position, const Case& program,
                             const std::vector<Outline>& outlines) {
  const auto source = std::ranges::find(program.sources, position.file, &Source::path);
  if (source == program.sources.end())
    return nullptr;
  for (const Directive& directive : outlines[source - program.sources.begin()].directives)
    if (directive.line <= position.line && position.line <= directive.lastLine)
      return &directive;
  return nullptr;
}

/// Whether the line has the word.
bool lineMentions(const Position& position, const Case& program, const std::string& word) {
  const auto source = std::ranges::find(program.sources, position.file, &Source::path);
  int number = 0;
  if (source != program.sources.end())
    for (const llvm::StringRef line : llvm::split(source->text.view(), '\n'))
      if (++number == position.line)
        return RE2::PartialMatch({line.data(), line.size()},
                                 RE2("(?i)\\b" + word + "\\b", RE2::Latin1));
  return false;
}

/// For stale data: the clause to change, or the update to add.
std::string remedyFor(const Observation& seen, const Case& program,
                      const std::vector<Outline>& outlines) {
  const bool toDevice = seen.event.kind == Kind::StaleOnDevice;
  const bool needsUpdate =
      seen.event.isMapped && !(toDevice && seen.event.earlier == seen.event.directive);
  const Directive* directive = directiveAt(seen.directive, program, outlines);
  // A procedure may know the data by another name, so that only the clauses tell.
  std::vector<std::pair<const Clause*, const Argument*>> lacking, named;
  for (const Clause& clause :
       directive ? std::span(directive->clauses) : std::span<const Clause>()) {
    const std::optional<Motion> motion = motionOf(clause);
    for (const Argument& argument : clause.arguments) {
      if (!motion || (!needsUpdate && (toDevice ? motion->toDevice : motion->toHost)))
        continue;
      lacking.emplace_back(&clause, &argument);
      if (lineMentions(seen.at, program, argument.variable) &&
          (toDevice || lineMentions(seen.earlier, program, argument.variable)))
        named.push_back(lacking.back());
    }
  }
  if (named.empty() && lacking.size() != 1)
    return toDevice ? "copy it to the device first"
                    : "copy it back first, and copy back only what the device holds";
  const auto [clause, argument] = named.empty() ? lacking[0] : named[0];
  if (needsUpdate || (!toDevice && directive->includes("enter")))
    return fmt::format("add `{}({})` before this",
                       directive->isOpenMp()
                           ? (toDevice ? "target update to" : "target update from")
                           : (toDevice ? "update device" : "update self"),
                       argument->text);
  Motion motion = *motionOf(*clause);
  const std::string present = offload::spell(mapping(clause->model, motion, {*argument}));
  (toDevice ? motion.toDevice : motion.toHost) = true;
  return fmt::format("change {} there to {}", present,
                     offload::spell(mapping(clause->model, motion, {*argument})));
}

}  // namespace

Case withPrivate(Case program, const std::vector<Temporary>& temporaries) {
  for (Source& source : program.sources)
    source.text = withDirectives(source, [&](Directive& directive) {
      Clause clause{.name = "private", .model = directive.model};
      for (const Temporary& temporary : temporaries)
        if (temporary.at.file == source.path && temporary.loopLine == directive.line)
          clause.arguments.push_back({temporary.name});
      directive.clauses.push_back(clause);
      return directive.isLoop() && !clause.arguments.empty();
    });
  return program;
}

void Diagnosis::accuse(std::string_view rule, const Position& at, std::string_view explanation) {
  if (!finding)
    finding = {std::string(rule), fmt::format("{}: {}: {}", spell(at), rule, explanation),
               static_cast<uint32_t>(at.line)};
}

void Diagnosis::suspect(std::string_view rule, const Position& at, std::string_view explanation,
                        std::string_view subject) {
  std::string key = fmt::format("{} {}", rule, subject);
  if (std::ranges::count(doubts, key, &Doubt::key) == 0)
    doubts.push_back(
        {std::move(key), fmt::format("{}: doubt ({}): {}", spell(at), rule, explanation)});
}

void Diagnosis::watch(std::string_view rule, std::string_view subject) {
  doubts.push_back({fmt::format("{} {}", rule, subject)});
}

void diagnose(const Simulation& simulation, const MarkedProgram& marked,
              const std::vector<Outline>& outlines, Diagnosis& diagnosis) {
  // A directive's own accesses are to the compiler's temporaries, or those of a reduction.
  const auto isByDirective = [&](const Position& at) {
    const Directive* directive = directiveAt(at, marked.program, outlines);
    return directive && directive->name != "atomic";
  };
  for (const Observation& seen : simulation.observations) {
    // GCC reads the indices of a `simd` back as soon as it has started the region.
    if (const Directive* directive = directiveAt(seen.at, marked.program, outlines);
        seen.event.kind == Kind::Unordered && directive && directive->includes("simd") &&
        directive == directiveAt(seen.earlier, marked.program, outlines))
      continue;
    const Kind kind = seen.event.kind;
    if (kind == Kind::Dropped || kind == Kind::Unset ||
        (kind == Kind::Overtaken && isByDirective(seen.at)) ||
        (kind == Kind::GangOrder && (isByDirective(seen.at) || isByDirective(seen.earlier))))
      continue;
    if (kind <= Kind::SameWrite)
      diagnoseRace(seen, marked, diagnosis);
    else if (kind == Kind::GangOrder && seen.event.isLocal)
      diagnoseLocalOfGangs(seen, marked.variables.at(seen.event.variable), diagnosis);
    else if (const Wording& wording = wordingOf(kind); wording.isProof)
      diagnosis.accuse(wording.rule, seen.at, explain(seen));
    else
      diagnosis.suspect(wording.rule, seen.at, explain(seen));
  }
  if (const auto read =
          firstUnsetRead(simulation, marked.program, outlines, /*inDirectives=*/false))
    diagnosis.suspect("uninitialised", *read, "this reads memory that nothing has set");
}

void blameData(const Simulation& simulation, const Case& program,
               const std::vector<Outline>& outlines, Diagnosis& diagnosis) {
  for (const bool wantsRead : {true, false})
    for (const Observation& seen : simulation.observations) {
      const Kind kind = seen.event.kind;
      if (wantsRead ? kind == Kind::StaleOnDevice || kind == Kind::StaleOnHost
                    : kind == Kind::Dropped)
        return diagnosis.accuse(wordingOf(kind).rule, seen.at,
                                explain(seen) + "; " + remedyFor(seen, program, outlines));
    }
}

std::optional<Position> firstUnsetRead(const Simulation& simulation, const Case& program,
                                       const std::vector<Outline>& outlines, bool inDirectives) {
  for (const Observation& seen : simulation.observations) {
    if (seen.event.kind != Kind::Unset)
      continue;
    const Directive* directive = directiveAt(seen.at, program, outlines);
    if (inDirectives || !directive || (seen.event.isMapped && directive->has("reduction")))
      return seen.at;
  }
  return std::nullopt;
}

}  // namespace gpu_reduce::offload
