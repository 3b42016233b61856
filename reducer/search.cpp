#include "reducer/search.h"

#include <llvm/ADT/ScopeExit.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "reducer/backlog.h"
#include "reducer/confirmer.h"
#include "reducer/keep.h"
#include "reducer/race.h"
#include "reducer/schedule.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

constexpr std::string_view kMerge = "merge";

/// The winners of a round together: the best with the second, those with the third, and so on.
/// The boldest merge comes first.
std::deque<Proposal> mergesOf(const std::vector<Candidate>& winners) {
  std::deque<Proposal> merges;
  std::vector<const Proposal*> members;
  Combination combination;
  for (const Candidate& winner : winners) {
    const auto excludes = [&](const Proposal* member) {
      return member->isChoice && member->pass == winner.proposal.pass;
    };
    if (std::ranges::any_of(members, excludes) || !combination.add(winner.proposal.edit))
      continue;
    members.push_back(&winner.proposal);
    if (members.size() > 1)
      merges.push_front({kMerge, combination.merged(), /*isChoice=*/true});
  }
  return merges;
}

void untilStopped(const std::function<void()>& work) {
  try {
    work();
  } catch (const Cancelled&) {
    return;
  }
}

/// The search runs ahead of confirmation: it builds on a winner at once, and backs out to the
/// last confirmed case if one is refuted.
class Search {
 public:
  Search(const Case& original, const Language& language, Oracle& oracle,
         const SearchOptions& options)
      : language_(language),
        oracle_(oracle),
        options_(options),
        threads_(tbb::global_control::max_allowed_parallelism, options.jobs),
        arena_(static_cast<int>(options.jobs)),
        best_{{}, original, sizeOf(original)},
        current_(best_),
        kept_(original) {}

  Case run();

 private:
  using Source = std::function<std::optional<Proposal>()>;

  Size sizeOf(const Case& of) const { return {language_.measure(of), of}; }
  bool isRemoved(std::string_view pass) const { return options_.removedPasses.contains(pass); }

  void moveTo(Candidate candidate);
  void shrink();
  std::optional<Proposal> nextProposal();
  void improve();
  bool backOut();
  std::vector<Candidate> race(const Source& source, const Size& toBeat);
  void runJobs(const std::function<void()>& job);
  void compete(Race& race, const Source& source, const Size& toBeat);
  std::optional<Candidate> prepare(Proposal proposal, const Size& toBeat, bool cleanUp) const;
  bool isInteresting(const Candidate& candidate, const std::stop_token& stop);
  void keep(const Candidate& confirmed);
  void tidy(const std::stop_token& stop);

  const Language& language_;
  Oracle& oracle_;
  const SearchOptions& options_;
  tbb::global_control threads_;
  tbb::task_arena arena_;
  std::atomic<unsigned> racesBegun_ = 0, jobsEnded_ = 0;

  Candidate best_;  ///< Confirmed. The confirmer writes it, so it is read only when that is idle.
  Candidate current_;
  /// Where one winner was refuted, more will be. From then on a small step waits for the
  /// confirmation of the one before.
  bool wary_ = false;
  Trace trace_;
  KeptRegions kept_;

  /// Some bugs need code that the clean-up would remove. Candidates go without it from when it
  /// fails on its own until it succeeds.
  std::atomic<bool> cleaning_ = true;

  std::mutex mutex_;  ///< For what follows.
  /// When the clean-up of the current case is tried alone.
  enum class Turn : uint8_t { Second, Next, Last, Past } cleanUp_ = Turn::Past;
  Schedule schedule_;
  Backlog backlog_;
  /// By content. An entry without a value is being tested.
  std::map<Hash, std::optional<bool>> verdicts_;

  std::optional<Confirmer> confirmer_;
};

Case Search::run() {
  confirmer_.emplace(oracle_, [this](const Candidate& confirmed) { keep(confirmed); });
  untilStopped([&] { shrink(); });
  confirmer_.reset();
  untilStopped([&] { tidy(options_.stopTidying.value_or(options_.stop)); });
  return best_.result;
}

void Search::shrink() {
  moveTo(best_);
  do {
    while (!schedule_.exhausted() || !backlog_.empty() || cleanUp_ != Turn::Past)
      improve();
    confirmer_->wait(options_.stop);
    throwIfStopped(options_.stop);
  } while (backOut());
}

bool Search::backOut() {
  const std::optional<Case> refuted = confirmer_->takeRefuted();
  if (!refuted)
    return false;
  verdicts_[refuted->hash()] = false;
  wary_ = true;
  moveTo(best_);
  return true;
}

void Search::moveTo(Candidate candidate) {
  current_ = std::move(candidate);
  kept_ = KeptRegions(current_.result);
  trace_ = oracle_.trace(current_.result, options_.stop);
  // A proposal that wins brings the clean-up along, and saves a step.
  cleanUp_ = cleaning_ && current_.isClean ? Turn::Last : Turn::Second;

  std::vector<Pass> passes = language_.passes(current_.result, trace_);
  std::erase_if(passes, [&](const Pass& pass) { return isRemoved(pass.info.name); });
  for (Pass& pass : passes)
    pass.edits = [this, all = std::move(pass.edits)] {
      std::vector<Edit> edits = all();
      std::erase_if(edits, [&](const Edit& edit) { return kept_.touch(edit); });
      return edits;
    };
  schedule_.reset(std::move(passes), current_.size.units);
  backlog_.reset(current_.result, current_.size.units);
}

std::optional<Proposal> Search::nextProposal() {
  if (cleanUp_ != Turn::Next) {
    if (std::optional<Proposal> proposal = backlog_.next(schedule_)) {
      if (cleanUp_ == Turn::Second && !proposal->isUrgent)
        cleanUp_ = Turn::Next;
      return proposal;
    }
  }
  if (schedule_.isWaiting() || std::exchange(cleanUp_, Turn::Past) == Turn::Past)
    return std::nullopt;
  return Proposal{kCleanUp};
}

void Search::improve() {
  const bool wasCleaning = cleaning_;
  std::vector<Candidate> winners = race([&] { return nextProposal(); }, current_.size);
  const bool halves = !winners.empty() && isFarSmaller(winners.front(), current_);
  if (wary_ && !halves)
    confirmer_->wait(options_.stop);
  if (backOut())
    return;
  if (winners.empty()) {
    schedule_.settle();
    if (wasCleaning && !cleaning_)
      moveTo(current_);  // What failed with the clean-up may succeed without it.
    return;
  }

  for (const Candidate& winner : winners)
    schedule_.reward(winner.proposal.pass,
                     1 - static_cast<double>(winner.size.units + 1) / (current_.size.units + 1));

  if (std::deque<Proposal> merges = mergesOf(winners); !merges.empty()) {
    const auto nextMerge = [&]() -> std::optional<Proposal> {
      if (merges.empty())
        return std::nullopt;
      Proposal merge = std::move(merges.front());
      merges.pop_front();
      return merge;
    };
    if (auto merged = race(nextMerge, winners.front().size); !merged.empty())
      winners = std::move(merged);
  }
  moveTo(std::move(winners.front()));
  confirmer_->offer(current_);
}

std::vector<Candidate> Search::race(const Source& source, const Size& toBeat) {
  Race race;
  const auto abandon = [&] { race.abandon(); };
  const std::stop_callback onStop(options_.stop, abandon),
      onSetback(confirmer_->setback(), abandon);
  std::stop_source over;
  const std::stop_callback endWaiting(options_.stop, [&] { over.request_stop(); });
  std::atomic<unsigned> jobsBegun = 0;
  runJobs([&] {
    // While the confirmer works, it has the place of the last job.
    if (++jobsBegun == options_.jobs)
      confirmer_->wait(over.get_token());
    const llvm::scope_exit whenDone([&] { over.request_stop(); });
    compete(race, source, toBeat);
  });
  throwIfStopped(options_.stop);
  return race.winners();
}

/// TBB orders the jobs after the call and before the return, but out of the sight of TSan. The
/// counters say so again.
void Search::runJobs(const std::function<void()>& job) {
  ++racesBegun_;
  arena_.execute([&] {
    tbb::task_group jobs;
    for (unsigned i = 0; i < options_.jobs; ++i)
      jobs.run([&] {
        racesBegun_.load();
        job();
        ++jobsEnded_;
      });
    jobs.wait();
  });
  jobsEnded_.load();
}

void Search::compete(Race& race, const Source& source, const Size& toBeat) {
  while (!race.decided()) {
    std::unique_lock lock(mutex_);
    std::optional<Proposal> proposal = source();
    if (!proposal)
      return;
    lock.unlock();
    const bool isCleanUp = proposal->pass == kCleanUp;
    std::optional<Candidate> candidate =
        prepare(std::move(*proposal), toBeat, isCleanUp || cleaning_);
    if (isCleanUp && !candidate)
      cleaning_ = true;
    Race::Runner* runner = candidate ? race.start(std::move(*candidate)) : nullptr;
    if (!runner)
      continue;
    try {
      race.finish(runner, isInteresting(runner->candidate, runner->stop.get_token()));
    } catch (const Cancelled&) {
      race.finish(runner, false);
    } catch (...) {
      race.abandon();
      throw;
    }
  }
}

std::optional<Candidate> Search::prepare(Proposal proposal, const Size& toBeat,
                                         bool cleanUp) const {
  try {
    Case result = apply(current_.result, proposal.edit);
    if (cleanUp && !isRemoved(kCleanUp))
      result = language_.cleanUp(result);
    const Size size = sizeOf(result);
    if (size >= toBeat || !kept_.intactIn(result))
      return std::nullopt;
    return Candidate{std::move(proposal), std::move(result), size, cleanUp};
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool Search::isInteresting(const Candidate& candidate, const std::stop_token& stop) {
  const Hash hash = candidate.result.hash();
  const std::string_view pass = candidate.proposal.pass;
  std::unique_lock lock(mutex_);
  const auto [verdict, isNew] = verdicts_.try_emplace(hash);
  if (isNew) {
    schedule_.charge(pass, candidate.size.units);
    lock.unlock();
    options_.onTest(pass);
    try {
      const bool interesting = oracle_.test(candidate.result, stop);
      if (interesting)
        options_.onWin(pass);
      lock.lock();
      verdict->second = interesting;
      if (!interesting)
        backlog_.noteFailure(candidate.proposal);
    } catch (...) {
      lock.lock();
      verdicts_.erase(verdict);
      throw;
    }
  }
  const std::optional<bool> interesting = verdict->second;
  if (isNew && !options_.remember)
    verdicts_.erase(verdict);
  if (pass == kCleanUp && interesting)
    cleaning_ = *interesting;
  return interesting.value_or(false);
}

void Search::keep(const Candidate& confirmed) {
  best_ = confirmed;
  options_.onBest(best_.result, best_.size, best_.proposal.pass);
}

void Search::tidy(const std::stop_token& stop) {
  throwIfStopped(stop);
  if (isRemoved(kTidy))
    return;
  const Case tidied = language_.tidy(best_.result);
  current_ = {{kTidy}, tidied, sizeOf(tidied)};
  if (tidied.hash() != best_.result.hash() && kept_.intactIn(tidied) &&
      isInteresting(current_, stop) && oracle_.confirm(tidied, stop))
    keep(current_);
}

}  // namespace

Case search(const Case& original, const Language& language, Oracle& oracle,
            const SearchOptions& options) {
  return Search(original, language, oracle, options).run();
}

}  // namespace gpu_reduce
