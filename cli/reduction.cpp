#include "cli/reduction.h"

#include <spdlog/spdlog.h>

#include "capture/region/narrowing.h"
#include "cli/originals.h"
#include "cli/resume.h"
#include "cli/shedding.h"
#include "cli/summary.h"
#include "oracles/toolchain/descent.h"
#include "oracles/trim/slice.h"
#include "passes/table.h"
#include "passes/text/tokens.h"
#include "reducer/case_writer.h"
#include "reducer/keep.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce::cli {
namespace {

using Part = OutputFolder::Part;

Files filesOfResult(const Case& best, const std::string& summary) {
  Files files = filesOf(best);
  files["result.json"] = {Blob(summary)};
  return files;
}

Note noteOnOwnFault(const std::string& fault) {
  return {Note::Kind::Remark,
          "the original has a fault of its own, which this result is free of: " +
              fault.substr(0, fault.find('\n'))};
}

size_t tokensIn(const Case& subject) {
  size_t count = 0;
  for (const Source& source : subject.sources)
    count += text::tokenize(source).code.size();
  return count;
}

/// In tokens. A program of the first size is quicker to reduce from one of its regions. To check
/// one of the second takes longer than to find that region.
constexpr size_t kWorthNarrowing = 500, kSlowToCheck = 3000;

bool isProject(const Case& subject) {
  return isBuild(subject.setup->good) || isBuild(subject.setup->bad);
}

}  // namespace

void requireRoomForResult(const Case& stated, const OutputFolder& folder) {
  std::error_code absent;
  std::set<fs::path> homes;
  for (const fs::path& input : stated.setup->inputs)
    homes.insert(input.parent_path());
  for (const fs::path& home : homes)
    if (fs::equivalent(home, folder.path(), absent))
      throw Error("{} holds the input, which is never changed; choose another folder with -o",
                  folder.path().native());
  Words names{"case.toml", "result.json"};
  for (const Source& source : stated.sources)
    names.push_back(normal(stated.setup->directory / source.path));
  folder.requireRoom(Part::Result, names);
}

Reduction::Reduction(Case stated, OutputFolder& folder, Settings settings)
    : settings_(std::move(settings)),
      deadline_(settings_.start, settings_.timeLimit, settings_.interrupt),
      folder_(folder),
      stated_(std::move(stated)) {
  requireRoomForResult(stated_, folder_);
  achievement_.input = fingerprintOf(stated_);
}

Judgement Reduction::judge() {
  constexpr double kGrace = 30;
  const std::optional<double>& limit = settings_.timeLimit;
  const Deadline patience(settings_.start, limit ? *limit + kGrace : limit, settings_.interrupt);
  try {
    if (resume(patience.token()))
      return judge_->latest();
    best_ = takeIn(stated_, settings_.judging, patience.token());
    if (mayNarrowToRegion() && tokensIn(best_) >= kSlowToCheck && sidesDiffer(patience.token()))
      narrowToRegion(patience.token());
    if (mayTake(capture::kNarrow) && capture::mayNarrow(best_) &&
        capture::mayCapture(best_, settings_.judging, patience.token()))
      narrowTo(capture::narrowByCapture(best_, settings_.judging, patience.token()));
    if (judge_)
      return judge_->latest();
    judge_ = std::make_unique<Judge>(best_, settings_.judging);
    return judge_->judge(patience.token());
  } catch (const Cancelled&) {
    throwIfStopped(settings_.interrupt);
    throw Error(
        "the original was not judged within the time limit and {} s more; if no compiler or "
        "program hangs, raise --time-limit",
        kGrace);
  }
}

bool Reduction::shed() try {
  const std::string fault = judge_->latest().message;
  // A region is run by itself, so the fault may even end the program on both sides.
  if (mayNarrowToRegion() && tokensIn(best_) >= kWorthNarrowing)
    narrowToRegion(deadline_.token());
  if (isNarrowed_ && judge_->latest().verdict == Verdict::Mismatch) {
    shed_ = noteOnOwnFault(fault);
    return true;
  }
  judge_ = judgeForShedding(best_, judge_->latest(), settings_.judging, deadline_.token());
  throwIfStopped(settings_.interrupt);
  if (!judge_)
    return false;
  spdlog::info(
      "the original is undefined: {}\nIts sides differ too, so there may be a second bug; looking "
      "for a "
      "case that shows that alone",
      fault);
  leaveBuild();
  original_ = best_ = trimmer().fitToSend(best_, settings_.interrupt);
  const std::unique_ptr<Language> language = languageOf(best_);
  const Shed found =
      shedFinding(judge_->latest().corrected, best_, *language, *judge_, settings_.judging,
                  {.jobs = settings_.jobs,
                   .stop = deadline_.token(),
                   .removedPasses = settings_.removedPasses});
  throwIfStopped(settings_.interrupt);
  if (!found.judge)
    return false;
  achievement_.tests += found.tests;
  if (!std::exchange(isMeasured_, true)) {
    achievement_.unit = language->unit();
    achievement_.original = Size(language->measure(best_), best_);
  }
  judge_ = found.judge;
  best_ = found.defined;
  shed_ = noteOnOwnFault(fault);
  return true;
} catch (const Cancelled&) {
  throwIfStopped(settings_.interrupt);
  return false;
}

Judgement Reduction::latest() const {
  Judgement judgement = judge_->latest();
  if (shed_)
    judgement.notes.push_back(*shed_);
  return judgement;
}

void Reduction::save(const Case& best, const Achievement& achievement) {
  folder_.write(Part::Result,
                filesOfResult(judge_->standingAlone(best), toJson(latest(), achievement)));
}

bool Reduction::resume(const std::stop_token& stop) {
  const std::optional<EarlierResult> earlier = earlierResult(achievement_.input, folder_.path());
  if (!earlier)
    return false;
  const std::string folder = folder_.name();
  try {
    const Case result = takeIn(earlier->stated, settings_.judging, stop);
    auto judge = std::make_shared<Judge>(result, settings_.judging);
    if (nameOf(judge->judge(stop).verdict) == earlier->verdict &&
        (earlier->verdict == nameOf(Verdict::Mismatch) || settings_.judging.allowUndefined)) {
      spdlog::info("resuming from {}; remove that folder to start afresh", folder);
      judge_ = std::move(judge);
      best_ = result;
      achievement_.unit = languageOf(best_)->unit();
      achievement_.original = earlier->original;
      isResumed_ = isMeasured_ = true;
      return true;
    }
  } catch (const Error& error) {
    spdlog::debug("{}", error.what());
  }
  spdlog::warn("the result in {} no longer shows the bug; starting afresh", folder);
  return false;
}

bool Reduction::mayNarrowToRegion() const {
  return mayTake(capture::kNarrowToRegion) && !triedRegions_ && capture::mayNarrowToRegion(best_) &&
         KeptRegions(best_).empty();
}

/// A race may make the good side unstable, and yet leave a region that shows a bug of the compiler.
bool Reduction::sidesDiffer(const std::stop_token& stop) const {
  JudgeOptions lightly = settings_.judging;
  lightly.skipsChecks = true;
  Judge judge(best_, lightly);
  try {
    return judge.judge(stop).verdict == Verdict::Mismatch && !judge.latest().isOfCompiling;
  } catch (const Error&) {
    const Experiment experiment = judge.experimentOnOriginal(stop);
    return !experiment.build(best_.setup->good).failure &&
           !experiment.build(best_.setup->bad).failure;
  }
}

void Reduction::narrowToRegion(const std::stop_token& stop) {
  triedRegions_ = true;
  const Case whole = best_;
  narrowTo(capture::narrowToRegion(whole, settings_.judging, settings_.jobs, stop));
  if (isNarrowed_ && original_.sources.empty())
    original_ = whole;
  if (!isNarrowed_)
    spdlog::info("no one region shows the bug; going on with the whole program");
}

bool Reduction::moveTo(const Case& other) {
  auto judge = std::make_unique<Judge>(other, settings_.judging);
  const Judgement before = judge_->latest(), after = judge->judge(settings_.interrupt);
  if (after.verdict != before.verdict || after.rule != before.rule || !after.obstacle.empty() ||
      !keepsBlame(before.suspect, after.suspect) ||
      !Symptom(judge_->trialOfOriginal()).endsAlike(judge->trialOfOriginal().bad))
    return false;
  judge_ = std::move(judge);
  best_ = other;
  return true;
}

bool Reduction::leaveBuild() {
  if (!mayTake(kTrim))
    return false;
  const bool wasProject = isProject(best_);
  best_ = trimmer().plainest(best_, settings_.interrupt);
  if (wasProject && !isProject(best_))
    spdlog::info("the bug shows without the build: {}", best_.setup->bad.compile[0]);
  return wasProject && !isProject(best_);
}

/// To parse a whole project for that would take long.
void Reduction::measureOriginal() {
  if (std::exchange(isMeasured_, true))
    return;
  achievement_.unit = best_.launch ? languageOf(best_)->unit() : "tokens";
  achievement_.original = Size(CodeSize{tokensIn(best_)}, best_);
}

void Reduction::narrowTo(const std::optional<capture::Narrowed>& narrowed) {
  if (!narrowed)
    return;
  measureOriginal();
  best_ = narrowed->subject;
  if (!narrowed->ownFault.empty())
    shed_ = noteOnOwnFault(narrowed->ownFault);
  judge_ = narrowed->judge;
  isNarrowed_ = true;
}

bool Reduction::slice(bool unrolls, bool onlyOfLibrary) {
  const bool isOfKernels = best_.launch || judge_->latest().isOfCompiling;
  if (!mayTake(kSlice) || !isOfKernels || !maySlice(best_) || !KeptRegions(best_).empty() ||
      judge_->latest().verdict != Verdict::Mismatch || best_.setup->good.expected ||
      best_.setup->bad.expected)
    return false;
  if (onlyOfLibrary ? !mayHaveLibrary(best_) : !best_.launch && !hasStructure(best_))
    return false;
  std::string reason = "the bug does not show in it";
  try {
    const KernelSlice found = sliceOf(best_, unrolls, settings_.interrupt);
    if (onlyOfLibrary && !found.hasLibraryCode)
      return false;
    measureOriginal();
    spdlog::debug("the slice:\n{}", found.sliced.sources[0].text.view());
    if (moveTo(found.sliced))
      return true;
  } catch (const Error& error) {
    reason = error.what();
  }
  if (!unrolls && best_.launch)
    return slice(/*unrolls=*/true, onlyOfLibrary);
  spdlog::info("going on without a slice of the kernel: {}", reason);
  return false;
}

void Reduction::dissolve() {
  const Case before = best_;
  const std::shared_ptr<Judge> judge = judge_;
  const Size size = achievement_.best;
  if (deadline_.token().stop_requested() || !hasStructure(best_) ||
      !slice(/*unrolls=*/true, /*onlyOfLibrary=*/false))
    return;
  searchAndConfirm(/*isFirst=*/false);
  if (achievement_.best.units < size.units && judge_->latest().validity >= judge->latest().validity)
    return;
  best_ = before;
  judge_ = judge;
}

void Reduction::shrink() {
  if (!isResumed_ && mayNarrowToRegion() && tokensIn(best_) >= kWorthNarrowing &&
      judge_->latest().verdict == Verdict::Mismatch && !judge_->latest().isOfCompiling &&
      judge_->latest().suspect != Wrong::Good)
    narrowToRegion(settings_.interrupt);
  if (!isResumed_ && !judge_->latest().isOfCompiling && mayTake(capture::kNarrow) &&
      capture::mayNarrow(best_) && judge_->latest().verdict == Verdict::Mismatch) {
    if (!capture::mayCapture(best_, settings_.judging, settings_.interrupt))
      narrowTo(capture::narrowWithStandIn(best_, *judge_, settings_.judging, settings_.interrupt));
    if (!isNarrowed_)
      spdlog::info("no one launch shows the bug, so the whole program is reduced");
  }
  // Other commands for a kernel are quicker to try on its slice.
  const bool slicesFirst = best_.launch && !isProject(best_);
  if (!slicesFirst && !leaveBuild() && isProject(best_))
    spdlog::info("no plain command shows the bug yet, so the build stays");
  Case unsliced = best_;
  if (judge_->latest().isOfCompiling && mayTake(kTrim))
    best_ = trimmer().cheapestToBuild(best_, settings_.interrupt);
  // The passes are quick with a lone kernel of the user's own, and keep its names.
  const bool isLone = !isNarrowed_ && !judge_->latest().isOfCompiling;
  const bool isSliced = slice(/*unrolls=*/false, /*onlyOfLibrary=*/isLone);
  if (slicesFirst) {
    leaveBuild();
    unsliced.setup = best_.setup;
  }
  best_ = trimmer().fitToSend(best_, settings_.interrupt);
  if (original_.sources.empty())
    original_ = isSliced ? unsliced : best_;
  keepOriginalOnce();
  searchAndConfirm(/*isFirst=*/!std::exchange(isMeasured_, true));
  dissolve();
  if (isProject(best_) && !settings_.interrupt.stop_requested() && leaveBuild())
    searchAndConfirm(/*isFirst=*/false);
  trim();
}

void Reduction::keepOriginalOnce() {
  const std::optional<Case> earlier = originalOf(isResumed_ ? best_ : stated_);
  if (earlier)
    original_ = takeIn(*earlier, settings_.judging, {});
  if (!isResumed_)
    keepOriginal(original_, achievement_.input);
}

void Reduction::finish() { save(best_, achievement_); }

void Reduction::descend(const std::string& name, Format level, OutputFolder& sourceFolder) {
  const Case above = best();
  if (above.sources[0].kind == &kindOf(fmt::format("k{}", extensionOf(level))))
    return;
  if (!achievement_.complete)
    return spdlog::warn("stopped before going on to {}; reduce the result with --to again", name);
  const std::string result = toJson(latest(), achievement_);
  std::string reason = "the sides agree when they start from the same text";
  const auto showsBug = [&](const Case& below) {
    try {
      return moveTo(below);
    } catch (const Error& error) {
      reason = error.what();
      return false;
    }
  };
  std::vector<Case> candidates;
  try {
    candidates = descents(above, level, settings_.interrupt);
  } catch (const Error& error) {
    reason = error.what();
  }
  if (std::ranges::none_of(candidates, showsBug))
    return spdlog::warn("the bug does not show in {}, so the result stays {}: {}", name,
                        above.sources[0].path, reason);

  sourceFolder.write(Part::Result, filesOfResult(above, result));
  spdlog::info("{} {} to {}, kept in {}; the bug is still there in {}", achievement_.original.units,
               achievement_.unit, achievement_.best.units, sourceFolder.name(), name);
  best_ = trimmer().fitToSend(best_, settings_.interrupt);
  searchAndConfirm(/*isFirst=*/true);
  trim();
}

void Reduction::print() const {
  fmt::print("{}--- {}", summarise(best_), summarise(latest()));
  std::fflush(stdout);
  spdlog::info("{} {} to {} in {} tests and {:.2f} s{}; wrote {}", achievement_.original.units,
               achievement_.unit, achievement_.best.units, achievement_.tests,
               achievement_.time.count(), achievement_.complete ? "" : ", stopped early",
               folder_.name());
}

}  // namespace gpu_reduce::cli
