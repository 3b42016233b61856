// The search of a reduction, with its audit and its trimming.
#include <spdlog/spdlog.h>

#include "cli/reduction.h"
#include "oracles/judge/stricter.h"
#include "passes/table.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce::cli {
namespace {

/// What a stopped reduction may spend on each of its last steps.
constexpr double kMostGrace = 5;

}  // namespace

Trimmer Reduction::trimmer() {
  const auto count = [this](bool won) {
    const std::lock_guard lock(counting_);
    ++achievement_.tests;
    ++achievement_.passes[kTrim].tests;
    achievement_.passes[kTrim].wins += won;
  };
  return {*judge_, {settings_.judging, settings_.jobs, count}};
}

/// Returns the case that it started from, and each better one.
std::vector<Case> Reduction::search(Oracle& oracle, bool isFirst) {
  const std::unique_ptr<Language> language = languageOf(best_);
  Progress progress(settings_.start, language->unit(), Size(language->measure(best_), best_),
                    /*live=*/true, settings_.logsProgress);
  const auto achieved = [&, before = achievement_] {
    Achievement achievement = progress.achievement();
    achievement.tests += before.tests;
    for (const auto& [pass, score] : before.passes) {
      achievement.passes[pass].tests += score.tests;
      achievement.passes[pass].wins += score.wins;
    }
    achievement.input = before.input;
    if (!isFirst && before.unit == achievement.unit)
      achievement.original = before.original;
    return achievement;
  };
  std::vector<Case> history;
  const auto onBest = [&](const Case& best, const Size& size, std::string_view pass) {
    progress.improved(size, pass);
    save(history.emplace_back(best), achieved());
  };
  save(history.emplace_back(best_), achieved());
  // A result that the time limit cuts short should still be readable.
  const std::optional<double>& limit = settings_.timeLimit;
  const Deadline tidying(settings_.start, limit ? *limit + grace() : limit, settings_.interrupt);
  SearchOptions options{.jobs = settings_.jobs,
                        .stop = deadline_.token(),
                        .onTest = [&](std::string_view pass) { progress.testing(pass); },
                        .onWin = [&](std::string_view pass) { progress.won(pass); },
                        .onBest = onBest,
                        .removedPasses = settings_.removedPasses,
                        .stopTidying = tidying.token()};
  const Case clean = gpu_reduce::search(best_, *language, oracle, options);
  // A compiler can fail on code that nothing uses, which the clean-up takes away with its last use.
  if (judge_->latest().isOfCompiling && !options.stop.stop_requested() &&
      options.removedPasses.emplace(kCleanUp).second)
    gpu_reduce::search(clean, *language, oracle, options);
  best_ = history.back();
  achievement_ = achieved();
  return history;
}

double Reduction::grace() const { return std::min(*settings_.timeLimit / 10, kMostGrace); }

bool Reduction::settleOn(const std::vector<Case>& history, const Audit& audit) {
  std::string trouble = "it gets another verdict";
  for (size_t index = history.size() - 1, step = 1;; index -= std::min(step, index), step *= 2) {
    try {
      // Expected values are those of the case that was confirmed last.
      const bool statesValues = best_.setup->good.expected || best_.setup->bad.expected;
      if (statesValues)
        judge_->confirm(history[index], settings_.interrupt);
      const Case candidate = index == 0 ? history[0] : judge_->standingAlone(history[index]);
      if (std::unique_ptr<Judge> fresh = audit.pass(candidate, settings_.interrupt)) {
        judge_ = std::move(fresh);
        best_ = candidate;
        return index + 1 == history.size();
      }
    } catch (const Error& error) {
      trouble = error.what();
    }
    if (index == 0)
      throw Error(
          "the original showed the bug at the start, but not now: {}\nA compiler or the machine "
          "has changed during the "
          "run. {} holds the best case so far; once that is mended, the same command resumes.",
          trouble, folder_.name());
  }
}

void Reduction::searchAndConfirm(bool isFirst) {
  const Audit audit(judge_, settings_.judging);
  judge_->holdToWorkaround(settings_.interrupt);
  judge_->takeShortCuts(best_, settings_.interrupt);
  const std::vector<Case> history = search(*judge_, isFirst);
  const bool tookShortCuts = judge_->dropShortCuts();
  // The time limit leaves none for an audit.
  if (settings_.interrupt.stop_requested() ||
      (deadline_.token().stop_requested() &&
       (!tookShortCuts || judge_->confirm(best_, settings_.interrupt))) ||
      settleOn(history, audit))
    return;
  spdlog::warn(
      "the result has strayed from the bug, or needs a short cut that the tests took; going back, "
      "and on with every check");
  Stricter audited(*judge_, [&](const Case& candidate, const std::stop_token& stop) {
    try {
      return judge_->confirm(candidate, stop) && audit.pass(judge_->standingAlone(candidate), stop);
    } catch (const Error&) {
      return false;
    }
  });
  settleOn(search(audited, /*isFirst=*/false), audit);
}

void Reduction::trim() {
  achievement_.complete = !deadline_.token().stop_requested();
  const Clock::time_point now = Clock::now();
  if (mayTake(kTrim)) {
    const std::optional<double>& limit = settings_.timeLimit;
    const double spent = Seconds(now - settings_.start).count();
    const Deadline trimming(now, limit ? std::max(*limit - spent, 0.0) + kMostGrace : limit,
                            settings_.interrupt);
    best_ = trimmer().withoutNeedless(best_, trimming.token());
    achievement_.complete &= !trimming.token().stop_requested();
  }
  // Even after Ctrl-C, which would else leave files that only the original has read.
  const bool isInterrupted = settings_.interrupt.stop_requested();
  const Deadline last(now, isInterrupted ? std::optional(kMostGrace) : std::nullopt,
                      isInterrupted ? std::stop_token() : settings_.interrupt);
  try {
    best_ = trimmer().fitToSend(best_, last.token());
  } catch (const Cancelled&) {
    achievement_.complete = false;
  }
  achievement_.best = Size(languageOf(best_)->measure(best_), best_);
  achievement_.time = Clock::now() - settings_.start;
}

}  // namespace gpu_reduce::cli
