#include "oracles/judge/judge.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <future>

#include "oracles/execution/build_harness.h"
#include "oracles/judge/apparatus.h"
#include "oracles/judge/first_builds.h"
#include "oracles/judge/measurement.h"
#include "oracles/judge/tracing.h"
#include "oracles/toolchain/crash.h"
#include "oracles/toolchain/dialect.h"
#include "oracles/toolchain/intake.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using namespace std::chrono_literals;
using Ending = Outcome::Ending;

[[noreturn]] void refuse(const Side& side, const Outcome& outcome) {
  throw Error("{}: the {} side {}\nCorrect the source, or that side's command.", side.origin,
              side.name, describeEnding(outcome));
}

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

/// Holds later candidates to what this one has.
void holdTo(const Examination& examination, Standard& standard) {
  standard.rule = examination.finding ? examination.finding->rule : "";
  standard.faultyLine = faultyLineOf(examination);
  standard.hasReference = examination.expected.has_value();
  if (!standard.hasReference)
    return;
  std::set<std::string>& allowed = standard.notes.emplace();
  for (const Note& note : examination.notes)
    allowed.insert(note.rule);
}

/// A finding hides those behind it, so another may only take the place of one whose line is gone.
bool hasShed(const Examination& candidate, const Standard& standard) {
  const auto hasLine = [&](const Source& source) {
    return llvm::StringRef(source.text.view()).contains(standard.faultyLine);
  };
  return !candidate.finding || llvm::none_of(candidate.subject.sources, hasLine);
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

FirstBuilds Judge::buildAndExamine(const std::stop_token& stop) {
  const Case original = examination_.subject;
  std::stop_source needless;
  const std::stop_callback onStop(stop, [&] { needless.request_stop(); });
  std::future<FirstBuilds> soon = std::async(std::launch::async, [&] {
    FirstBuilds builds = buildBothSides(original, *apparatus_->harness, stop);
    if (builds.crashes() && original.setup->emits.empty())
      needless.request_stop();
    return builds;
  });
  std::exception_ptr trouble;
  try {
    for (const auto& guard : apparatus_->guards)
      guard->calibrate(examination_, needless.get_token());
  } catch (...) {
    trouble = std::current_exception();
  }
  FirstBuilds builds = soon.get();
  throwIfStopped(stop);
  if (builds.crashes() && original.setup->emits.empty()) {
    apparatus_->runNothing(original);
    examination_ = {original};
    builds.good = apparatus_->harness->build(original, original.setup->good, {}, stop);
  } else if (trouble) {
    std::rethrow_exception(trouble);
  }
  return builds;
}

Judgement Judge::judge(const std::stop_token& stop) {
  const FirstBuilds builds = buildAndExamine(stop);
  requireBuilds(builds);

  // Candidates are not tried for what only experiments with the sides bring out.
  holdTo(examination_, standard_);
  if (builds.hangs())
    holdToHang(builds);
  else if (!examination_.finding || options_.allowUndefined)
    compareSides(stop);
  latestExpected_ = examination_.expected;
  return latest_ = judgement_ = judgementOn(examination_, trial_, judgement_.rate);
}

void Judge::requireBuilds(const FirstBuilds& builds) {
  const auto& [good, bad, limit] = builds;
  const Case& original = examination_.subject;
  const Setup& setup = *original.setup;
  if (good.failure)
    refuse(setup.good, *good.failure);
  if (bad.failure && !builds.crashes())
    throw Error(
        "{}: the bad side {}\nCorrect the source, or that side's command. If this message is the "
        "bug, add --message {}",
        setup.bad.origin, describeEnding(*bad.failure),
        joinCommandLine({patternOfComplaint(bad.failure->details)}));
  if (apparatus_->runsNothing && !builds.crashes() && setup.message.empty()) {
    if (setup.lacksGoodSide())
      throw Error(
          "{}: the bad side compiles, and there is no good side to compare its results with; add "
          "[good] with compile = \"COMMAND\", or --good COMMAND. To take PTX as it is, give "
          "--good-run gpu or --good-run interpreter",
          setup.bad.origin);
    throw Error("{} needs a launch; add a [launch] table, or --block and --arg",
                original.sources[0].path);
  }
  standard_.attempt.limits.compile = 10s + 10 * (good.time + bad.time);
  limits_.compile = 30s + 10 * (good.time + bad.time);
}

void Judge::holdToHang(const FirstBuilds& builds) {
  constexpr double kLeastSlowdown = 4;
  const Setup& setup = *examination_.subject.setup;
  trial_ = {{}, *builds.bad.failure, {.endings = true}};
  judgement_.rate = {1, 1};
  standard_.symptom = Symptom(trial_);
  limits_.compile = builds.limit;
  const bool isGiven = setup.compileTimeLimit > 0;
  standard_.attempt.limits.compile = setup.good.compile.empty() && !isGiven ? 10s : builds.limit;
  if (!setup.good.compile.empty())
    standard_.slowdown = isGiven ? builds.limit / builds.good.time : kLeastSlowdown;
}

Outcome Judge::runOnce(const Side& side, const std::stop_token& stop) {
  const LongWait notice(fmt::format("the {} side's run", side.name), limits_.run);
  Outcome outcome = experimentOnOriginal(stop).run(side, /*fresh=*/false);
  if (outcome.ending == Ending::Rejected && side.run == Device::Interpreter &&
      !examination_.subject.launch)
    throw Error("{}: the {} side {}\nThat is a limit of gpu-reduce; run the side on a GPU.",
                side.origin, side.name, describeEnding(outcome));
  if (outcome.ending == Ending::Rejected)
    refuse(side, outcome);
  return outcome;
}

void Judge::compareSides(const std::stop_token& stop) {
  const Setup& setup = *examination_.subject.setup;
  const bool isKernel = examination_.subject.launch.has_value();
  const Harness::Patience patience = apparatus_->harness->patience();
  const bool crashes = setup.emits.empty() && experimentOnOriginal(stop).build(setup.bad).failure;

  limits_.run = isKernel ? Limits().run : kOriginalsLimit;
  const Outcome good =
      crashes ? experimentOnOriginal(stop).goodBesideCrash() : runOnce(setup.good, stop);
  // The interpreter's time says nothing of a GPU's.
  const bool isTimed = good.finished() && !(isKernel && good.device != Device::Gpu);
  limits_.run = isTimed ? patience.original + 50 * good.time : Limits().run;
  if (examination_.expected && examination_.steps > 0)
    limits_.steps = (1 << 26) + 50 * examination_.steps;
  Sides sides{*apparatus_->harness, comparison_, {limits_}, good};
  for (const auto& guard : apparatus_->guards)
    guard->calibrateOnGoodSide(examination_, sides, stop);
  holdTo(examination_, standard_);
  if (!examination_.obstacle.empty())
    return;
  // With a reference, a kernel's good side may well be the one that is wrong.
  if (!good.finished() && !examination_.finding && !(isKernel && examination_.expected))
    throw Error(
        "{}: the good side {}\nThere is nothing to compare with; correct the source, or what it is "
        "given.",
        setup.good.origin, describeEnding(good));

  if (!isKernel && !apparatus_->runsNothing && !examination_.expected && !setup.good.expected)
    learnTimers(good, stop);
  const Outcome bad = runOnce(setup.bad, stop);
  const Measurement measured = measure(experimentOnOriginal(stop), comparison_, good, bad);
  if (measured.goodIsUnstable && !examination_.finding)
    throw Error("{}: the good side is unstable: its results change from run to run. {}",
                setup.good.origin,
                examination_.validity == Validity::Interpreted
                    ? "The source does not explain that, so choose another good side."
                    : "Look for a race or uninitialised memory in the source.");
  requireComparable(measured.trial);
  if (!measured.trial.difference && bad.device == Device::Interpreter &&
      setup.bad.run == Device::Gpu)
    throw Error(
        "{}: the bad side needs a GPU, and there is none. On the interpreter, its PTX agrees with "
        "the good side; use a machine that has one",
        setup.bad.origin);
  trial_ = measured.trial;
  judgement_.rate = measured.rate;
  standard_.symptom = Symptom(trial_);
  standard_.wrong = trial_.wrong;
  standard_.onGpu = trial_.bad.device == Device::Gpu;
  standard_.runs = measured.rate.runsNeeded();
  standard_.attempt.limits.steps = limits_.steps;
  // A hang must outlast many runs of the good side. Anything else may be cut short sooner.
  standard_.attempt.limits.run =
      trial_.bad.ending == Ending::Hung
          ? std::max<Seconds>(1s, patience.candidate) + 50 * good.time
          : patience.candidate + 10 * std::max(good.time, trial_.bad.time);
  sides.good = trial_.good;
  sides.bad = trial_.bad;
  sides.runs = standard_.runs;
  if (trial_.bad.ending == Ending::Hung)
    sides.attempt = standard_.attempt;
  const size_t earlyNotes = examination_.notes.size();
  for (const auto& guard : apparatus_->guards)
    if (standard_.symptom)
      guard->calibrateOnMismatch(examination_, sides, stop);
  llvm::copy_if(llvm::drop_begin(examination_.notes, earlyNotes), std::back_inserter(lateDoubts_),
                [](const Note& note) { return !note.rule.empty(); });
}

/// The reference has done that, if there is one.
void Judge::learnTimers(const Outcome& good, const std::stop_token& stop) {
  const Case& original = examination_.subject;
  const Attempt warped{
      .limits = {limits_.compile, 5s + 10 * good.time}, .fresh = true, .warpsClock = true};
  comparison_.ofPrints().learnIfAll(
      good, apparatus_->harness->run(original, original.setup->good, warped, stop));
}

void Judge::requireComparable(const Trial& trial) const {
  if (examination_.subject.setup->tolerance == Tolerance())
    return;
  for (const std::string& name : trial.difference.files)
    if (trial.good.files.contains(name) && trial.bad.files.contains(name) &&
        !trial.good.files.at(name).isText())
      throw Error(
          "the sides differ in {0}, which is binary, so the tolerance cannot apply to it; leave it "
          "out "
          "with ignore_files = [\"{0}\"] in [symptom], or remove the tolerance",
          name);
}

Outcome Judge::run(const Side& side, const std::stop_token& stop) {
  Case& original = examination_.subject;
  if (original.launch)
    original.launch->kernel = subjectOf(original, apparatus_->builder, stop).launch.kernel;
  else if (side.run == Device::Interpreter && apparatus_->standIn)
    apparatus_->programReference.calibrate(original, comparison_.ofPrints(), stop);
  const Limits limits{.run = original.launch ? Limits().run : kOriginalsLimit};
  return apparatus_->harness->run(original, side, {limits}, stop);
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
  return examination &&
         experimentOn(*examination, standard.attempt, stop).reproduce(standard, /*trusts=*/true) &&
         llvm::all_of(apparatus_->guards,
                      [&](const auto& guard) { return guard->admitsWinner(*examination, stop); });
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
    holdTo(*examination, standard_);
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
