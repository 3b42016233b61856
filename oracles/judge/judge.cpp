#include "oracles/judge/judge.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <future>

#include "oracles/execution/build_harness.h"
#include "oracles/judge/apparatus.h"
#include "oracles/judge/tracing.h"
#include "oracles/toolchain/intake.h"
#include "oracles/toolchain/variation.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

/// The text of the line that a finding names. Empty if it names none.
std::string faultyLineOf(const Examination& examination) {
  const std::optional<Finding>& finding = examination.finding;
  for (const Source& source : examination.subject.sources) {
    if (!finding || !finding->message.starts_with(source.path + ":"))
      continue;
    size_t number = 0;
    for (const llvm::StringRef line : llvm::split(source.text.view(), '\n'))
      if (++number == finding->line)
        return line.trim().str();
  }
  return "";
}

/// A finding hides those behind it, so another may only take the place of one whose line is gone.
bool hasShed(const Examination& candidate, const Standard& standard) {
  const auto hasLine = [&](const Source& source) {
    return llvm::StringRef(source.text.view()).contains(standard.faultyLine);
  };
  return !candidate.finding || llvm::none_of(candidate.subject.sources, hasLine);
}

}  // namespace

Case takeIn(const Case& stated, const JudgeOptions& options, const std::stop_token& stop) {
  return takeIn(stated, [&] { return options.gpus->presence({}, stop).capability; }, stop);
}

Judge::Judge(Case original, JudgeOptions options)
    : options_(std::move(options)),
      comparison_(original),
      apparatus_(std::make_unique<Apparatus>(original, comparison_, options_)),
      examination_{std::move(original)} {}

Judge::~Judge() = default;

Standard Judge::standard() const {
  const std::lock_guard lock(mutex_);
  return standard_;
}

Judgement Judge::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

Experiment Judge::experimentOn(Examination examination, const Attempt& attempt,
                               const std::stop_token& stop) const {
  return {*apparatus_->harness, comparison_, std::move(examination), attempt,
          /*isEdited=*/true,    stop};
}

Experiment Judge::experimentOnOriginal(const std::stop_token& stop) const {
  return {*apparatus_->harness, comparison_, examination_, {limits_}, /*isEdited=*/false, stop};
}

void Judge::holdTo(const Examination& examination) {
  standard_.rule = examination.finding ? examination.finding->rule : "";
  standard_.faultyLine = faultyLineOf(examination);
  standard_.hasReference = examination.expected.has_value();
  if (!standard_.hasReference)
    return;
  std::set<std::string>& allowed = standard_.notes.emplace();
  for (const Note& note : examination.notes)
    allowed.insert(note.rule);
}

std::optional<Examination> Judge::admit(const Case& candidate, const Standard& standard,
                                        const std::stop_token& stop) const {
  Examination examination{candidate};
  for (const auto& guard : apparatus_->guards) {
    if (!guard->admits(examination, stop))
      return std::nullopt;
    const std::optional<Outcome>& expected = examination.expected;
    if (expected ? standard.wrong == Wrong::Bad && !standard.symptom.passesSelfCheck(*expected)
                 : standard.hasReference)
      return std::nullopt;
  }
  if ((examination.finding ? examination.finding->rule : "") != standard.rule &&
      !(options_.sheds && hasShed(examination, standard)))
    return std::nullopt;
  const auto isNew = [&](const Note& note) {
    return !note.rule.empty() && !standard.notes->contains(note.rule);
  };
  if (standard.notes && llvm::any_of(examination.notes, isNew))
    return std::nullopt;
  return examination;
}

bool Judge::test(const Case& candidate, const std::stop_token& stop) {
  const Standard standard = this->standard();
  std::optional<Examination> examination = admit(candidate, standard, stop);
  if (!examination)
    return false;
  const Experiment experiment = experimentOn(*examination, standard.attempt, stop);
  const std::optional<Trial> trial = experiment.reproduce(standard, /*trusts=*/true);
  return trial &&
         (!standard.isRightUnoptimised ||
          experiment.isFixedBy(unoptimised, trial->good) != false) &&
         llvm::all_of(apparatus_->guards,
                      [&](const auto& guard) { return guard->admitsWinner(*examination, stop); });
}

void Judge::holdToWorkaround(const std::stop_token& stop) {
  const Case& original = examination_.subject;
  if (!original.launch || original.has(Lang::Ptx) || !judgement_.mayHaveWorkaround())
    return;
  const bool isRight = experimentOnOriginal(stop).isFixedBy(unoptimised, trial_.good) == true;
  const std::lock_guard lock(mutex_);
  standard_.isRightUnoptimised = isRight;
}

bool Judge::confirm(const Case& candidate, const std::stop_token& stop) {
  const Standard standard = this->standard();
  std::optional<Examination> examination = admit(candidate, standard, stop);
  if (!examination)
    return false;
  const Experiment experiment = experimentOn(*examination, standard.attempt, stop);
  const Side& goodSide = candidate.setup->good;
  if (experiment.build(goodSide).failure)
    return false;

  const bool runs = standard.symptom && !apparatus_->runsNothing;
  const auto outcomeOf = [&](const Side& side) {
    return runs ? experiment.run(side, /*fresh=*/false) : Outcome();
  };
  const Sides sides{*apparatus_->harness,
                    comparison_,
                    standard.attempt,
                    outcomeOf(goodSide),
                    outcomeOf(candidate.setup->bad),
                    standard.runs};
  std::future<bool> isGuarded =
      std::async(candidate.launch ? std::launch::deferred : std::launch::async, [&] {
        return !runs || llvm::all_of(apparatus_->guards, [&](const auto& guard) {
          return guard->confirms(*examination, sides, stop);
        });
      });
  // With both sides this time. A flaky symptom must not dwindle to half of its rate.
  const auto [trial, rate] = experiment.sample(standard, standard.runs > 1 ? 4 * standard.runs : 1);
  const bool shows =
      !standard.symptom || (rate.shown > 0 && rate.runsNeeded() <= 2 * standard.runs);
  if (!shows || (runs && standard.rule.empty() && experiment.compare(sides.good, trial.good)) ||
      !isGuarded.get())
    return false;

  // What took an experiment to find in the original, only an audit can clear its result of.
  Examination doubted = *examination;
  for (const Note& doubt : lateDoubts_)
    doubted.note(doubt);
  if (!options_.sheds && !doubted.finding)
    doubted.finding = examination_.finding;
  Judgement judgement = judgementOn(doubted, trial, rate);
  const std::lock_guard lock(mutex_);
  latest_ = std::move(judgement);
  latestExpected_ = examination->expected;
  if (options_.tighten) {
    standard_.wrong = trial.wrong;
    holdTo(*examination);
    for (const auto& guard : apparatus_->guards)
      guard->tighten(*examination);
  }
  return true;
}

void Judge::takeShortCuts(const Case& current, const std::stop_token& stop) {
  Standard standard = this->standard();
  const auto works = [&](ShortCuts shortCuts) {
    standard.attempt.shortCuts = shortCuts;
    const std::optional<Examination> examination = admit(current, standard, stop);
    return examination &&
           experimentOn(*examination, standard.attempt, stop).reproduce(standard, /*trusts=*/false);
  };
  const ShortCuts best =
      apparatus_->harness->hasStandIn() && standard.symptom && standard.hasReference &&
              (apparatus_->standIn || standard.onGpu) && works(ShortCuts::StandIn)
          ? ShortCuts::StandIn
      : hasShortCuts(current, apparatus_->runsNothing) && works(ShortCuts::Builds)
          ? ShortCuts::Builds
          : ShortCuts::None;
  const std::lock_guard lock(mutex_);
  standard_.attempt.shortCuts = best;
}

bool Judge::dropShortCuts() {
  const std::lock_guard lock(mutex_);
  return std::exchange(standard_.attempt.shortCuts, ShortCuts::None) != ShortCuts::None;
}

bool Judge::runsAlike(const Case& candidate, const Case& other, const std::stop_token& stop) {
  const Standard standard = this->standard();
  const std::optional<Examination> ours = admit(candidate, standard, stop),
                                   theirs = admit(other, standard, stop);
  if (!ours || !theirs)
    return false;
  const Experiment experiment = experimentOn(*ours, standard.attempt, stop);
  const std::optional<Trial> now = experiment.reproduce(standard, /*trusts=*/false),
                             before = experimentOn(*theirs, standard.attempt, stop)
                                          .reproduce(standard, /*trusts=*/false);
  return now && before && !experiment.compare(before->good, now->good) &&
         !experiment.compare(before->bad, now->bad);
}

Reads Judge::filesReadBy(const Case& candidate, const std::stop_token& stop) {
  Reads reads;
  if (!Site(candidate).isWatched)
    return reads;
  const bool runs = !candidate.launch && !apparatus_->runsNothing && judgement_.rate.runs > 0;
  for (const Side* side : {&candidate.setup->good, &candidate.setup->bad}) {
    reads += apparatus_->harness->build(candidate, *side, {limits_}, stop).reads;
    if (runs)
      reads += apparatus_->harness->run(candidate, *side, {limits_}, stop).reads;
  }
  return reads;
}

StandInHarness* Judge::standIn() const {
  return standard().hasReference ? apparatus_->standIn : nullptr;
}

Trace Judge::trace(const Case& current, const std::stop_token& stop) {
  return apparatus_->runsNothing ? Trace()
                                 : traceOf(current, *apparatus_, comparison_, standard(), stop);
}

Case Judge::standingAlone(const Case& confirmed) const {
  Setup setup = *confirmed.setup;
  Side& side = setup.good.expected ? setup.good : setup.bad;
  const std::lock_guard lock(mutex_);
  if (!side.expected || !latestExpected_)
    return confirmed;
  side.expected = {.output = latestExpected_->output};
  if (!confirmed.launch) {
    side.expected->errors = latestExpected_->errors;
    side.expected->files = latestExpected_->files;
  }
  for (size_t i = 0; i < latestExpected_->buffers.size(); ++i)
    if (confirmed.launch->arguments[i].isBuffer)
      side.expected->buffers[i] = Blob(latestExpected_->buffers[i].flatten());
  return confirmed.with(std::move(setup));
}

}  // namespace gpu_reduce
