#include "oracles/validity/offload/guard.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <set>

#include "oracles/toolchain/dialect.h"
#include "oracles/validity/offload/rounding.h"
#include "oracles/validity/offload/serial.h"
#include "support/command_line.h"

namespace gpu_reduce::openacc {
namespace {

using namespace std::chrono_literals;

/// A compiler that is not known may.
bool mayObeyDirectives(const Side& side) {
  const auto obeys = [](const Words& driver) {
    return llvm::any_of(driver, [](const std::string& word) {
      return RE2::PartialMatch(word, "^-(fopenacc|acc|ta=)");
    });
  };
  return side.drivers.empty() ? !side.compile.empty() : llvm::any_of(side.drivers, obeys);
}

std::optional<Side> withoutContraction(Side side) {
  const auto isGcc = [](const Words& words) {
    return kindOfProgram(words[0]) == Family::Kind::Gcc;
  };
  if (side.compile.size() != 1 || isBuild(side) || side.drivers.empty() ||
      !isGcc(side.drivers[0]) || !familyOf(splitCommandLine(side.compile[0])[0]))
    return std::nullopt;
  side.compile[0] += " -ffp-contract=off";
  return side;
}

void addDoubts(const std::vector<Doubt>& doubts, Examination& examination) {
  for (const Doubt& doubt : doubts)
    if (!doubt.message.empty() && !examination.finding)
      examination.doubt(Note::Kind::Doubt, doubt.message);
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

DataClauses dataClausesOf(const Case& program) {
  DataClauses result;
  for (const Source& source : program.sources) {
    size_t copied = 0;
    for (const Directive& directive : parse(source.text.view(), formOf(source))) {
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
                        return !parse(source.text.view(), formOf(source)).empty() ||
                               !parse(source.text.view(), Form::Free).empty();
                      }) &&
         !program.has(Lang::Cuda);
}

OffloadGuard::OffloadGuard(const Case& original, const OutputComparison& comparison)
    : original_(original), comparison_(comparison), examiner_(original, comparison) {}

Diagnosis OffloadGuard::examine(Examination& examination, const std::stop_token& stop) {
  const Case& program = examination.subject;
  if (const std::optional<Finding>& finding = examination.finding) {
    if (comesFromFill(*finding))
      examination.accuse(examiner_.findUnsetRead(program, stop).value_or(*finding));
    return {};
  }
  const Hash key =
      Hasher()
          .add(program.sourcesHash())
          .add(hashOf(program.setup->invocation.files))
          .add(hasUnifiedMemory(program.setup->good) || hasUnifiedMemory(program.setup->bad))
          .finish();
  std::optional<Diagnosis> diagnosis = diagnoses_.find(key);
  if (!diagnosis) {
    diagnosis =
        examiner_.examine(program, examination.expected ? &*examination.expected : nullptr, stop);
    diagnoses_.insert(key, *diagnosis, 1024);
  }
  if (diagnosis->finding)
    examination.accuse(*diagnosis->finding);
  return *diagnosis;
}

bool OffloadGuard::suspects(std::string_view rule) const {
  return llvm::any_of(doubts_, [&](const Doubt& doubt) {
    return llvm::StringRef(doubt.key).split(' ').first == llvm::StringRef(rule);
  });
}

void OffloadGuard::calibrate(Examination& original, const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  doubts_ = examine(original, stop).doubts;
  examiner_.limitTime(5s + 5 * (Clock::now() - start));
  simulates_ = original.finding || !suspects(kUnchecked);
  addDoubts(doubts_, original);
}

void OffloadGuard::calibrateOnMismatch(Examination& original, const Sides& sides,
                                       const std::stop_token& stop) {
  if (!original.expected)
    return;
  if (original_.setup->bad.run == Device::Gpu)
    worksSerially_ = worksSerially(original, sides, stop);
  mayBeRounding_ = mayBeRounding(original_, sides, stop);
  describeSides(original);
}

void OffloadGuard::describeSides(Examination& examination) const {
  if (worksSerially_)
    examination.notes.push_back(
        {Note::Kind::Remark,
         *worksSerially_
             ? "with serial, loop seq and routine seq, the device gives the host's results"
         : suspects(kUnchecked) || suspects(kUncheckedData)
             ? "the results differ with serial, loop seq and routine seq too, so a missing copy or "
               "update is not ruled out; a data clause will go only with its variable"
             : "the results differ with serial, loop seq and routine seq too, yet the simulated "
               "device misses no data; the bug may be in how the compiler moves data"});
  if (mayBeRounding_ == true)
    examination.doubt(
        Note::Kind::Doubt,
        "rounding may explain the difference: a reduction may add in any order, and operations may "
        "be fused; set rtol in [symptom] to look past that");
}

bool OffloadGuard::worksSerially(const Examination& examination, const Sides& sides,
                                 const std::stop_token& stop) const {
  Case serial = examination.subject;
  for (Source& source : serial.sources)
    source.text = Blob(serialised(source.text.view(), formOf(source)));
  return examination.expected &&
         comparison_.same(*examination.expected,
                          sides.harness.run(serial, serial.setup->bad, sides.attempt, stop));
}

bool OffloadGuard::mayBeRounding(const Case& program, const Sides& sides,
                                 const std::stop_token& stop) {
  const Setup& setup = *program.setup;
  if (setup.good.expected || setup.bad.expected)
    return false;
  const auto run = [&](const Side& side) {
    return sides.harness.run(program, side, sides.attempt, stop);
  };
  const std::vector<Outcome> extremes =
      simulates_ ? examiner_.roundingExtremes(program, stop) : std::vector<Outcome>();
  if (roundingExplains(sides.good, run(setup.bad), extremes))
    return true;
  // The serial program is contracted too, so if that is right, contraction is not the cause.
  const std::optional<Side> bad =
      worksSerially_ == true ? std::nullopt : withoutContraction(setup.bad);
  return bad &&
         comparison_.same(run(withoutContraction(setup.good).value_or(setup.good)), run(*bad));
}

bool OffloadGuard::keepsDataClauses(const Case& candidate) const {
  const DataClauses now = dataClausesOf(candidate);
  return llvm::all_of(dataClausesOf(original_).listed, [&](const auto& entry) {
    return now.listed.contains(entry) ||
           !RE2::PartialMatch(now.code, RE2("(?i)\\b" + entry.first + "\\b", RE2::Latin1));
  });
}

bool OffloadGuard::admits(Examination& candidate, const std::stop_token& stop) {
  const Diagnosis diagnosis = simulates_ ? examine(candidate, stop) : Diagnosis();
  if (candidate.finding)
    return true;
  addDoubts(simulates_ ? diagnosis.doubts : doubts_, candidate);
  const auto isOld = [&](const Doubt& doubt) {
    return std::ranges::count(doubts_, doubt.key, &Doubt::key) > 0;
  };
  const bool dataIsChecked = simulates_ && llvm::none_of(diagnosis.doubts, [](const Doubt& doubt) {
                               return doubt.key.starts_with(kUncheckedData);
                             });
  return llvm::all_of(diagnosis.doubts, isOld) &&
         (dataIsChecked || worksSerially_ == true || keepsDataClauses(candidate.subject));
}

bool OffloadGuard::confirms(Examination& candidate, const Sides& sides,
                            const std::stop_token& stop) {
  describeSides(candidate);
  return (worksSerially_ != true || worksSerially(candidate, sides, stop)) &&
         (mayBeRounding_ != false || !mayBeRounding(candidate.subject, sides, stop));
}

}  // namespace gpu_reduce::openacc
