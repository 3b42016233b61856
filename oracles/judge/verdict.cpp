// What the judge says of a case that it has examined and tried: who is wrong, and with which notes.
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include "oracles/judge/apparatus.h"
#include "oracles/judge/judge.h"
#include "oracles/toolchain/dialect.h"

namespace gpu_reduce {
namespace {

using Ending = Outcome::Ending;

std::vector<Note> notesOnSides(const Examination& examination, const Trial& trial) {
  const Case& subject = examination.subject;
  const Setup& setup = *subject.setup;
  std::vector<Note> notes;
  for (const auto& [side, outcome] :
       {std::pair(&setup.good, &trial.good), {&setup.bad, &trial.bad}})
    if (outcome->device == Device::Interpreter && side->run != Device::Interpreter &&
        !side->expected && trial.bad.ending != Ending::Crashed)
      notes.push_back(
          {Note::Kind::Machine,
           fmt::format("there is no GPU, so the {} side ran on the interpreter", side->name)});
  if (const uint64_t excused = trial.difference.excused)
    notes.push_back(
        {Note::Kind::Ignored, fmt::format("{} {}", excused, examination.leniency.reason())});
  if (const Words macros = trial.difference ? macrosThatDiffer(subject) : Words(); !macros.empty())
    notes.push_back(
        {Note::Kind::Remark,
         fmt::format("the sides do not define {} alike, so they may build different programs",
                     fmt::join(macros, ", "))});
  return notes;
}

/// The expected values then say what the author of a kernel's source meant, and not its PTX or IR.
bool isWrittenWrongly(const Case& subject, Wrong wrong) {
  return subject.setup->good.expected && wrong == Wrong::Good &&
         (subject.has(Lang::Ptx) || subject.has(Lang::Ir));
}

/// Risks count only where the sides differ, and idioms never.
void addNotes(const Examination& examination, bool differ, Judgement& judgement) {
  for (Note note : examination.notes) {
    if (note.kind == Note::Kind::Idiom || (note.kind == Note::Kind::Risk && !differ))
      continue;
    if (note.kind == Note::Kind::Risk) {
      note.kind = Note::Kind::Doubt;
      judgement.validity = Validity::Unchecked;
    }
    judgement.notes.push_back(std::move(note));
  }
}

/// Expected values cannot follow edits, so the reference must be able to take their place.
std::string obstacleOfExpected(const Setup& setup, Wrong wrong) {
  for (const Side* side : {&setup.good, &setup.bad})
    if (side->expected && wrong != (side == &setup.good ? Wrong::Bad : Wrong::Good))
      return fmt::format(
          "{}: expected values cannot follow edits, and the reference does not confirm them; give "
          "the {} side a compiler",
          side->origin, side->name);
  return "";
}

}  // namespace

Judgement Judge::judgementOn(const Examination& examination, const Trial& trial, Rate rate) const {
  const Difference& difference = trial.difference;
  Judgement judgement{.verdict = difference ? Verdict::Mismatch : Verdict::Agree,
                      .validity = examination.validity,
                      .message = trial.describe(),
                      .rate = rate,
                      .difference = difference,
                      .goodOutput = transcriptOf(trial.good, difference.files),
                      .badOutput = transcriptOf(trial.bad, difference.files),
                      .obstacle = examination.obstacle};
  addNotes(examination, difference && trial.bad.ending != Ending::Crashed, judgement);
  if (const std::optional<Finding>& finding = examination.finding) {
    judgement.verdict = Verdict::Undefined;
    judgement.message = finding->message;
    judgement.rule = finding->rule;
    judgement.line = finding->line;
    judgement.corrected = finding->corrected;
  }
  if (rate.runs == 0)
    return judgement;
  if (apparatus_->runsNothing) {
    judgement.wrong = judgement.suspect =
        trial.bad.ending == Ending::Crashed ? Wrong::Bad : Wrong::Unknown;
    judgement.isOfCompiling = true;
    return judgement;
  }
  const Case& subject = examination.subject;
  // The reference is the program of one side only.
  judgement.suspect =
      difference && !macrosThatDiffer(subject).empty() ? Wrong::Unknown : trial.wrong;
  // A host's reference knows nothing of how far a right result may be from its own.
  const bool isProven = judgement.validity != Validity::Unchecked && !examination.finding &&
                        (subject.launch || judgement.suspect != Wrong::Both);
  judgement.wrong =
      isProven || judgement.suspect == Wrong::None ? judgement.suspect : Wrong::Unknown;
  llvm::append_range(judgement.notes, notesOnSides(examination, trial));
  for (const std::string& sentence : comparison_.ofPrints().describeNoise())
    judgement.notes.push_back({Note::Kind::Ignored, sentence});
  if (difference && !subject.launch && judgement.suspect == Wrong::Both)
    judgement.notes.push_back({Note::Kind::Remark, "the checked build agrees with neither side"});
  if (isWrittenWrongly(subject, trial.wrong)) {
    judgement.wrong = Wrong::Unknown;
    judgement.obstacle = fmt::format(
        "{0} itself computes what the bad side does. If the expected values are right, the fault "
        "is in "
        "whatever wrote {0}; make a case of that compiler's source",
        subject.sources[0].path);
    judgement.notes.push_back({Note::Kind::Remark, judgement.obstacle});
  }
  if (judgement.obstacle.empty())
    judgement.obstacle = obstacleOfExpected(*subject.setup, trial.wrong);
  return judgement;
}

}  // namespace gpu_reduce
