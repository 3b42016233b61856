#include "oracles/openacc/guards.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <set>

#include "oracles/openacc/rounding.h"
#include "oracles/openacc/serial.h"
#include "support/command_line.h"

namespace gpu_reduce::openacc {
namespace {

using namespace std::chrono_literals;

bool isGcc(const std::string& command) {
  return !command.empty() && familyOf(splitCommandLine(command)[0]) == familyOf("gcc");
}

/// Only GCC builds for the simulated device.
std::string gccFor(const Case& program, const std::string& command) {
  if (isGcc(command))
    return command;
  return hasFortran(program) ? "gfortran" : "gcc";
}

bool mayObeyDirectives(const Side& side) {
  return !buildsRepeatably(side) || llvm::any_of(side.compile, [](const std::string& line) {
    return RE2::PartialMatch(line, R"(\s-(fopenacc|acc|ta=))");
  });
}

std::optional<Side> withoutContraction(Side side) {
  if (side.compile.size() != 1 || !isGcc(side.compile[0]))
    return std::nullopt;
  side.compile[0] += " -ffp-contract=off";
  return side;
}

/// Also an overflow or a bad index whose operand is what the checked build fills integers with.
bool comesFromFill(const Finding& finding) {
  return (finding.rule == "uninitialised" && finding.line == 0) ||
         RE2::PartialMatch(finding.message, R"(-(1431655766|16843010)\b)");
}

/// What a program's sources say of data.
struct DataClauses {
  std::set<std::pair<std::string, std::string>> listed;  ///< Variables, each with a clause.
  std::string code;                                      ///< All but the directives.
};

DataClauses dataClausesOf(const Case& program, const Outliner& outliner) {
  DataClauses result;
  for (const Source& source : program.sources) {
    size_t copied = 0;
    for (const Directive& directive : parse(source.text.view(), outliner.formOf(source))) {
      result.code += source.text.view().substr(copied, directive.range.begin - copied);
      copied = directive.range.end;
      for (const Clause& clause : directive.clauses)
        for (const Argument& argument : clause.arguments)
          if (clause.isAboutData() && !argument.variable.empty())
            result.listed.emplace(argument.variable, clause.name);
    }
    result.code += source.text.view().substr(copied);
  }
  return result;
}

}  // namespace

bool usesOpenAcc(const Case& program) {
  return (mayObeyDirectives(program.setup->good) || mayObeyDirectives(program.setup->bad)) &&
         llvm::any_of(program.sources,
                      [](const Source& source) {
                        return !parse(source.text.view(), formOf(source.name)).empty() ||
                               !parse(source.text.view(), Form::Free).empty();
                      }) &&
         !hasCuda(program);
}

Guards::Guards(const Case& original, const std::string& command, const OutputComparison& comparison)
    : original_(original),
      comparison_(comparison),
      examiner_(original, gccFor(original, command), comparison) {}

Diagnosis Guards::examine(const Case& program, CheckedRun& checked, const std::stop_token& stop) {
  if (checked.finding) {
    if (comesFromFill(*checked.finding))
      checked.finding = examiner_.findUnsetRead(program, stop).value_or(*checked.finding);
    return {};
  }
  std::optional<Diagnosis> diagnosis = diagnoses_.find(program.sourcesHash());
  if (!diagnosis) {
    diagnosis = examiner_.examine(program, checked.known() ? &checked.outcome : nullptr, stop);
    diagnoses_.insert(program.sourcesHash(), *diagnosis, 1024);
  }
  checked.finding = diagnosis->finding;
  return *diagnosis;
}

bool Guards::suspects(std::string_view rule) const {
  return llvm::any_of(doubts_, [&](const Doubt& doubt) {
    return llvm::StringRef(doubt.key).split(' ').first == llvm::StringRef(rule);
  });
}

void Guards::calibrate(CheckedRun& checked, const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  doubts_ = examine(original_, checked, stop).doubts;
  examiner_.limitTime(5s + 5 * (Clock::now() - start));
  simulates_ = checked.finding || !suspects(kUnchecked);
}

void Guards::calibrateSides(const CheckedRun& checked, const SideRunner& run, Judgement& judgement,
                            const std::stop_token& stop) {
  if (!checked.known())
    return;
  if (original_.setup->bad.run == Device::Gpu) {
    worksSerially_ = worksSerially(original_, checked.outcome, run);
    judgement.notes.emplace_back(
        worksSerially_
            ? "with serial, loop seq and routine seq, the device gives the host's results"
        : suspects(kUnchecked) || suspects(kUncheckedData)
            ? "the results differ with serial, loop seq and routine seq too, so a missing copy or "
              "update is not ruled out; a data clause will go only with its variable"
            : "the results differ with serial, loop seq and routine seq too, yet the simulated "
              "device misses no data; the bug may be in how the compiler moves data");
  }
  watchesRounding_ = !mayBeRounding(original_, run, stop);
  if (watchesRounding_)
    return;
  judgement.validity = Validity::Unchecked;
  judgement.notes.emplace_back(
      "rounding may explain the difference: a reduction may add in any order, and operations may "
      "be fused; set rtol in [symptom] to look past that");
}

bool Guards::worksSerially(const Case& program, const Outcome& expected,
                           const SideRunner& run) const {
  Case serial = program;
  for (Source& source : serial.sources)
    source.text = Blob(serialised(source.text.view(), examiner_.outliner().formOf(source)));
  return comparison_.same(expected, run(serial, program.setup->bad));
}

bool Guards::mayBeRounding(const Case& program, const SideRunner& run,
                           const std::stop_token& stop) {
  const Setup& setup = *program.setup;
  if (setup.good.expected || setup.bad.expected)
    return false;
  const std::vector<Outcome> extremes =
      simulates_ ? examiner_.roundingExtremes(program, stop) : std::vector<Outcome>();
  if (roundingExplains(run(program, setup.good), run(program, setup.bad), extremes))
    return true;
  // The serial program is contracted too, so if that is right, contraction is not the cause.
  const std::optional<Side> bad = worksSerially_ ? std::nullopt : withoutContraction(setup.bad);
  return bad && comparison_.same(run(program, withoutContraction(setup.good).value_or(setup.good)),
                                 run(program, *bad));
}

bool Guards::keepsDataClauses(const Case& candidate) const {
  const DataClauses now = dataClausesOf(candidate, examiner_.outliner());
  return llvm::all_of(
      dataClausesOf(original_, examiner_.outliner()).listed, [&](const auto& entry) {
        return now.listed.contains(entry) ||
               !RE2::PartialMatch(now.code, RE2("(?i)\\b" + entry.first + "\\b", RE2::Latin1));
      });
}

bool Guards::admits(const Case& candidate, CheckedRun& checked, const std::stop_token& stop) {
  const Diagnosis diagnosis = simulates_ ? examine(candidate, checked, stop) : Diagnosis();
  if (checked.finding)
    return true;
  const auto isOld = [&](const Doubt& doubt) {
    return std::ranges::count(doubts_, doubt.key, &Doubt::key) > 0;
  };
  const bool dataIsChecked = simulates_ && llvm::none_of(diagnosis.doubts, [](const Doubt& doubt) {
                               return doubt.key.starts_with(kUncheckedData);
                             });
  return llvm::all_of(diagnosis.doubts, isOld) &&
         (dataIsChecked || worksSerially_ || keepsDataClauses(candidate));
}

bool Guards::confirms(const Case& candidate, const CheckedRun& checked, const SideRunner& run,
                      const std::stop_token& stop) {
  return (!worksSerially_ || worksSerially(candidate, checked.outcome, run)) &&
         (!watchesRounding_ || !mayBeRounding(candidate, run, stop));
}

std::vector<std::string> Guards::doubtsAbout(const Case& program) const {
  const std::optional<Diagnosis> diagnosis = diagnoses_.find(program.sourcesHash());
  std::vector<std::string> messages;
  for (const Doubt& doubt : diagnosis ? diagnosis->doubts : doubts_)
    if (!doubt.message.empty())
      messages.push_back(doubt.message);
  return messages;
}

}  // namespace gpu_reduce::openacc
