#include "oracles/validity/offload/guard.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <set>

#include "oracles/toolchain/dialect.h"
#include "oracles/validity/offload/pragmas.h"
#include "oracles/validity/offload/serial.h"
#include "support/command_line.h"

namespace gpu_reduce::offload {
namespace {

using namespace std::chrono_literals;

/// What is left open there is not undefined, so it matters only if the sides differ.
bool isRisk(const Doubt& doubt) {
  return RE2::PartialMatch(doubt.key, "^(order-of-|invalid-operation|redeclared)");
}

void addDoubts(const std::vector<Doubt>& doubts, Examination& examination) {
  for (const Doubt& doubt : doubts) {
    if (doubt.message.empty() || examination.finding)
      continue;
    if (isRisk(doubt))
      examination.note({Note::Kind::Risk, doubt.message});
    else
      examination.doubt(Note::Kind::Doubt, doubt.message);
  }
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

bool uses(Model model, const Case& program) {
  const auto hasOne = [&](const Source& source) {
    return llvm::any_of(std::array{formOf(source), Form::Free}, [&](Form form) {
      return std::ranges::count(parse(source.text.view(), form), model, &Directive::model) > 0;
    });
  };
  return llvm::is_contained(directiveFlagsOf(*program.setup),
                            model == Model::OpenMp ? "-fopenmp" : "-fopenacc") &&
         !program.has(Lang::Cuda) &&
         (mayHidePragmas(program) || llvm::any_of(program.sources, hasOne));
}

bool needsOffloadGuard(const Case& program) {
  return uses(Model::OpenAcc, program) || uses(Model::OpenMp, program) ||
         (!program.has(Lang::Cuda) && llvm::any_of(program.sources, hasDoConcurrent));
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
  const Diagnosis diagnosis = examine(original, stop);
  doubts_ = diagnosis.doubts;
  temporaries_ = diagnosis.temporaries;
  examiner_.limitTime(5s + 5 * (Clock::now() - start));
  simulates_ = original.finding || !suspects(kUnchecked);
  addDoubts(doubts_, original);
}

void OffloadGuard::calibrateOnMismatch(Examination& original, const Sides& sides,
                                       const std::stop_token& stop) {
  if (!original.expected)
    return;
  if (original_.setup->bad.run && original_.setup->bad.run != Device::Host)
    worksSerially_ = worksSerially(original, sides, stop);
  describeSides(original);
  blameTemporaries(original, sides, stop);
}

/// Compilers make a scalar private by themselves, as a rule. Only a fix shows that one has not.
void OffloadGuard::blameTemporaries(Examination& original, const Sides& sides,
                                    const std::stop_token& stop) const {
  const auto isFixedBy = [&](const std::vector<Temporary>& some) {
    return !some.empty() && sides.agreeOn(original, withPrivate(original_, some), stop);
  };
  std::vector<Temporary> guilty = temporaries_;
  if (!isFixedBy(guilty))
    return;
  while (guilty.size() > 1) {
    const auto middle = guilty.begin() + static_cast<ptrdiff_t>(guilty.size() / 2);
    const std::vector<Temporary> halves[] = {{guilty.begin(), middle}, {middle, guilty.end()}};
    const auto* half = llvm::find_if(halves, isFixedBy);
    if (half == std::end(halves))
      break;
    guilty = *half;
  }
  Diagnosis diagnosis;
  diagnosis.accuse(
      "missing-private", guilty[0].at,
      fmt::format("a race: the iterations of the independent loop at line {0} share {1}, and "
                  "the sides agree once it is private; add private({1})",
                  guilty[0].loopLine, guilty[0].name));
  original.accuse(*diagnosis.finding);
}

void OffloadGuard::describeSides(Examination& examination) const {
  if (worksSerially_)
    examination.notes.push_back(
        {Note::Kind::Remark,
         *worksSerially_ ? "on one of its threads, the device gives the host's results"
         : suspects(kUnchecked) || suspects(kUncheckedData)
             ? "the results differ on one thread of the device too, so a missing copy or "
               "update is not ruled out; a data clause will go only with its variable"
             : "the results differ on one thread of the device too, yet the simulated "
               "device misses no data; the bug may be in how the compiler moves data"});
}

bool OffloadGuard::worksSerially(const Examination& examination, const Sides& sides,
                                 const std::stop_token& stop) const {
  Case serial = examination.subject;
  for (Source& source : serial.sources)
    source.text = withDirectives(source, serialise);
  return examination.expected &&
         comparison_.same(*examination.expected,
                          sides.harness.run(serial, serial.setup->bad, sides.attempt, stop));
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
  return worksSerially_ != true || worksSerially(candidate, sides, stop);
}

}  // namespace gpu_reduce::offload
