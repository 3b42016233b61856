#include "cli/reduction.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

#include "cli/progress.h"
#include "cli/resume.h"
#include "cli/summary.h"
#include "oracles/compilers/descent.h"
#include "passes/table.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce::cli {

Deadline::Deadline(Clock::time_point start, std::optional<double> seconds,
                   const std::stop_token& interrupt)
    : onInterrupt_(interrupt, [this] { source_.request_stop(); }) {
  if (!seconds)
    return;
  timer_ = std::jthread([this, end = start + Seconds(*seconds)](const std::stop_token& early) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, early, end, [] { return false; });
    source_.request_stop();
  });
}

Reduction::Reduction(const Case& original, Settings settings)
    : settings_(std::move(settings)),
      deadline_(settings_.start, settings_.timeLimit, settings_.interrupt),
      fingerprint_(fingerprintOf(original)),
      judge_(judgeFor(original, settings_.judging)),
      writer_(settings_.folder, original),
      best_(original) {}

Judgement Reduction::judge() {
  constexpr double kGrace = 30;
  const std::optional<double>& limit = settings_.timeLimit;
  const Deadline patience(settings_.start, limit ? *limit + kGrace : limit, settings_.interrupt);
  try {
    return judge_->judge(patience.token());
  } catch (const Cancelled&) {
    throwIfStopped(settings_.interrupt);
    throw Error(
        "the original was not judged within the time limit and {} s more; if no compiler or "
        "program hangs, raise --time-limit",
        kGrace);
  }
}

std::optional<Case> Reduction::resume() {
  std::optional<Case> earlier = earlierResult(best_, settings_.folder);
  if (!earlier || earlier->hash() == best_.hash())
    return std::nullopt;
  const std::string folder = fs::proximate(settings_.folder);
  if (judge_->test(*earlier, settings_.interrupt) &&
      judge_->confirm(*earlier, settings_.interrupt)) {
    spdlog::info("resuming from {}; remove that folder to start afresh", folder);
    return earlier;
  }
  spdlog::warn("the result in {} no longer shows the bug; starting afresh", folder);
  return std::nullopt;
}

/// Returns the case that it started from, and each better one.
std::vector<Case> Reduction::search(const std::optional<Case>& earlier) {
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
    achievement.input = fingerprint_;
    return achievement;
  };
  std::vector<Case> history;
  const auto save = [&](const Case& best) {
    writer_.save(history.emplace_back(best), toJson(judge_->latest(), achieved()));
  };
  const auto onBest = [&](const Case& best, const Size& size, std::string_view pass) {
    progress.improved(size, pass);
    save(judge_->standingAlone(best));
  };
  if (earlier) {
    history.push_back(std::exchange(best_, *earlier));
    onBest(best_, Size(language->measure(best_), best_), "resumed");
  } else {
    save(best_);
  }
  // A result that the time limit cuts short should still be readable.
  const std::optional<double>& limit = settings_.timeLimit;
  const Deadline tidying(settings_.start, limit ? *limit + std::min(*limit / 10, 5.0) : limit,
                         settings_.interrupt);
  gpu_reduce::search(best_, *language, *judge_,
                     {.jobs = settings_.jobs,
                      .stop = deadline_.token(),
                      .onTest = [&](std::string_view pass) { progress.testing(pass); },
                      .onWin = [&](std::string_view pass) { progress.won(pass); },
                      .onBest = onBest,
                      .removedPasses = settings_.removedPasses,
                      .stopTidying = tidying.token()});
  best_ = history.back();
  achievement_ = achieved();
  achievement_.complete = !deadline_.token().stop_requested();
  return history;
}

bool Reduction::moveTo(const Case& other) {
  std::unique_ptr<Judge> judge = judgeFor(other, settings_.judging);
  const Judgement before = judge_->latest(), after = judge->judge(settings_.interrupt);
  if (after.verdict != before.verdict || after.rule != before.rule || !after.obstacle.empty())
    return false;
  judge_ = std::move(judge);
  best_ = other;
  return true;
}

void Reduction::shrinkFrom(const std::optional<Case>& earlier) {
  const std::vector<Case> history = search(earlier);
  if (!settings_.interrupt.stop_requested() &&
      !judge_->confirmExactly(best_, settings_.interrupt)) {
    spdlog::warn(
        "the result needs a short cut that the tests took; going back, and on without any");
    size_t index = history.size() - 1;
    for (size_t step = 1; index > 0; step *= 2) {
      index -= std::min(step, index);
      if (moveTo(history[index]))
        break;
    }
    best_ = history[index];
    judge_->confirmExactly(best_, settings_.interrupt);
    search(std::nullopt);
  }
  achievement_.time = Clock::now() - settings_.start;
}

void Reduction::finish() const { writer_.saveResult(toJson(judge_->latest(), achievement_)); }

void Reduction::descend(const std::string& name, Format level) {
  const Case above = best_;
  if (above.sources[0].extension() == extensionOf(level))
    return;
  if (!achievement_.complete)
    return spdlog::warn("stopped before going on to {}; reduce the result with --to again", name);
  const std::string result = toJson(judge_->latest(), achievement_);
  std::string reason = "the sides agree when they start from the same text";
  try {
    for (const Case& below : descents(above, level, settings_.interrupt)) {
      try {
        if (!moveTo(below))
          continue;
      } catch (const Error& error) {
        reason = error.what();
        continue;
      }
      CaseWriter(settings_.folder / "source", above).save(above, result);
      spdlog::info("{} {} to {}, kept in source/; the bug is still there in {}",
                   achievement_.original.units, achievement_.unit, achievement_.best.units, name);
      writer_.changeSides(*below.setup);
      return shrinkFrom(std::nullopt);
    }
  } catch (const Error& error) {
    reason = error.what();
  }
  spdlog::warn("the bug does not show in {}, so the result stays {}: {}", name,
               above.sources[0].name, reason);
}

void Reduction::print() const {
  fmt::print("{}--- {}", summarise(best_), summarise(judge_->latest()));
  std::fflush(stdout);
  spdlog::info("{} {} to {} in {} tests and {:.2f} s{}; wrote {}", achievement_.original.units,
               achievement_.unit, achievement_.best.units, achievement_.tests,
               achievement_.time.count(), achievement_.complete ? "" : ", stopped early",
               fs::proximate(settings_.folder).native());
}

}  // namespace gpu_reduce::cli
