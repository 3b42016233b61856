#include "reducer/search.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <condition_variable>
#include <random>

#include "reducer/backlog.h"
#include "reducer/schedule.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using Predicate = std::function<bool(std::string_view)>;

Case caseOf(std::string text) { return {.sources = {{"text", Blob(std::move(text))}}}; }
std::string textOf(const Case& of) { return std::string(of.sources[0].text.view()); }

/// Texts shrink by losing letters, or their ends. The clean-up removes dots.
class Letters : public Language {
 public:
  std::string_view unit() const override { return "letters"; }
  CodeSize measure(const Case& of) const override { return {textOf(of).size()}; }

  std::vector<Pass> passes(const Case& current, const Trace&) const override {
    const size_t size = textOf(current).size();
    const auto removals = [size](bool toTheEnd) {
      std::vector<Edit> edits;
      edits.reserve(size);
      for (size_t i = 0; i < size; ++i)
        edits.push_back({.patches = {{i, toTheEnd ? size : i + 1}}});
      return edits;
    };
    return {{{"letters"}, [=] { return removals(false); }},
            {{"ends", PassInfo::Kind::Choices}, [=] { return removals(true); }}};
  }

  Case cleanUp(const Case& candidate) const override {
    std::string text = textOf(candidate);
    std::erase(text, '.');
    return caseOf(text);
  }
};

class Predicates : public Oracle {
 public:
  explicit Predicates(
      Predicate cheap, Predicate costly = [](auto) { return true; })
      : cheap_(std::move(cheap)), costly_(std::move(costly)) {}

  bool test(const Case& candidate, const std::stop_token&) override {
    const std::lock_guard lock(mutex_);
    tested.push_back(textOf(candidate));
    return cheap_(tested.back());
  }
  bool confirm(const Case& candidate, const std::stop_token&) override {
    return costly_(textOf(candidate));
  }

  std::vector<std::string> tested;

 private:
  Predicate cheap_, costly_;
  std::mutex mutex_;
};

Predicate hasAllOf(const std::string& needed) {
  return [needed](std::string_view text) {
    return std::ranges::all_of(needed, [&](char c) { return text.find(c) != text.npos; });
  };
}

/// Needs some letters, and also turns down a third of all other texts at random.
struct Puzzle {
  explicit Puzzle(unsigned seed) {
    std::mt19937 random(seed);
    std::generate_n(std::back_inserter(text), 1 + random() % 120,
                    [&] { return 'a' + random() % 26; });
    std::string needed;
    std::ranges::sample(text, std::back_inserter(needed), random() % 6, random);
    interesting = [needed, original = text](std::string_view candidate) {
      return candidate == original ||
             (hasAllOf(needed)(candidate) && hashOf(candidate).low % 3 != 0);
    };
  }

  std::string text;
  Predicate interesting;
};

std::string reduce(const std::string& text, Oracle& oracle, const SearchOptions& options = {}) {
  return textOf(search(caseOf(text), Letters(), oracle, options));
}

TEST(Search, EndsOnAnInterestingCaseThatNoSingleEditShrinks) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Puzzle puzzle(seed);
    Predicates oracle(puzzle.interesting);
    const std::string result = reduce(puzzle.text, oracle, {.jobs = 1 + seed % 5});
    EXPECT_TRUE(puzzle.interesting(result)) << seed;
    for (size_t i = 0; i < result.size(); ++i) {
      EXPECT_FALSE(puzzle.interesting(std::string(result).erase(i, 1))) << seed;
      EXPECT_FALSE(puzzle.interesting(result.substr(0, i))) << seed;
    }
  }
}

TEST(Search, IsReproducibleWithOneJobAndTestsNothingTwice) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Puzzle puzzle(seed);
    Predicates first(puzzle.interesting), second(puzzle.interesting);
    EXPECT_EQ(reduce(puzzle.text, first), reduce(puzzle.text, second));
    EXPECT_EQ(first.tested, second.tested);
    EXPECT_EQ(std::set(first.tested.begin(), first.tested.end()).size(), first.tested.size());
  }
}

TEST(Search, RemovesLargeChunksFirst) {
  const std::string filler(700, '-');
  Predicates oracle(hasAllOf("xy"));
  EXPECT_EQ(reduce(filler + "x" + filler + "y" + filler, oracle), "xy");
  EXPECT_LT(oracle.tested.size(), 150);
}

TEST(Search, ReportsOnlyConfirmedCasesAndBacksOutOfTheOthers) {
  for (const unsigned jobs : {1, 4}) {
    Predicates oracle(hasAllOf("c"), hasAllOf("cq"));
    std::vector<std::string> reported;
    const auto onBest = [&](const Case& best, auto, auto) { reported.push_back(textOf(best)); };
    EXPECT_EQ(reduce("abcdefghijklmnopqrst", oracle, {.jobs = jobs, .onBest = onBest}), "cq");
    EXPECT_THAT(reported, testing::Each(testing::Truly(hasAllOf("cq"))));
    EXPECT_EQ(reported.back(), "cq");
  }
}

TEST(Search, GoesWithoutTheCleanUpIfThatLosesTheBug) {
  for (const unsigned jobs : {1, 4}) {
    Predicates oracle(hasAllOf("b."));
    EXPECT_EQ(reduce("aaab..cc.dd", oracle, {.jobs = jobs}), "b.");
  }
}

TEST(Search, LeavesKeptRegionsAlone) {
  const std::string kept = "// gpu-reduce: keep\nmine\n// gpu-reduce: end";
  Predicates oracle(hasAllOf(""));
  EXPECT_EQ(reduce("before\n" + kept + "\nafter", oracle), kept);
}

TEST(Backlog, HoldsAFailedEditBackWhileItsLineStaysTheSame) {
  const auto orderOn = [](Backlog& backlog, const std::string& text) {
    const auto firstLetters = [] {
      return std::vector<Edit>{{.patches = {{0, 1}}}, {.patches = {{3, 4}}}};
    };
    Schedule schedule;
    schedule.reset({{{"letters", PassInfo::Kind::Choices}, firstLetters}}, text.size());
    backlog.reset(caseOf(text), text.size());
    std::string order;
    while (const std::optional<Proposal> proposal = backlog.next(schedule)) {
      order += text[proposal->edit.patches[0].begin];
      if (order.back() == 'a')
        backlog.noteFailure(*proposal);
    }
    return order;
  };
  Backlog backlog;
  EXPECT_EQ(orderOn(backlog, "ax\nbyy"), "ab");
  EXPECT_EQ(orderOn(backlog, "ax\nby"), "ba");
  EXPECT_EQ(orderOn(backlog, "az\nby"), "ab");
}

TEST(Search, ReturnsTheBestSoFarWhenStopped) {
  std::stop_source stop;
  Predicates oracle(hasAllOf("az"));
  std::string best;
  const auto onBest = [&](const Case& found, auto, auto) {
    best = textOf(found);
    stop.request_stop();
  };
  const std::string text = "a" + std::string(99, '-') + "z";
  EXPECT_EQ(reduce(text, oracle, {.stop = stop.get_token(), .onBest = onBest}), best);
  EXPECT_THAT(best.size(), testing::AllOf(testing::Gt(2), testing::Lt(text.size())));
}

TEST(Search, TidiesAStoppedResultOnlyIfAskedTo) {
  struct Shouting : Letters {
    Case tidy(const Case& result) const override { return caseOf(textOf(result) + "!"); }
  };
  std::stop_source stop;
  stop.request_stop();
  Predicates oracle(hasAllOf("a"));
  SearchOptions options{.stop = stop.get_token()};
  EXPECT_EQ(textOf(search(caseOf("a"), Shouting(), oracle, options)), "a");
  options.stopTidying = std::stop_token();
  EXPECT_EQ(textOf(search(caseOf("a"), Shouting(), oracle, options)), "a!");
}

/// Only the empty text is interesting, and says so once another test is waiting to be cancelled.
class Stalling : public Oracle {
 public:
  bool test(const Case& candidate, const std::stop_token& stop) override {
    std::unique_lock lock(mutex_);
    if (textOf(candidate).empty())
      return changed_.wait(lock, stop, [&] { return stalled > 0; });
    ++stalled;
    changed_.notify_all();
    changed_.wait(lock, stop, [] { return false; });
    throw Cancelled();
  }

  int stalled = 0;

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
};

TEST(Search, CancelsTestsThatAWinnerMakesStale) {
  Stalling oracle;
  EXPECT_EQ(reduce("abcdefgh", oracle, {.jobs = 4}), "");
  EXPECT_GT(oracle.stalled, 0);
}

/// Takes three rounds from "abcdefgh" to "acegh", and confirms nothing until then.
class SlowToConfirm : public Oracle {
 public:
  bool test(const Case& candidate, const std::stop_token&) override {
    const std::lock_guard lock(mutex_);
    const std::string text = textOf(candidate);
    arrived_ = arrived_ || text == "acegh";
    changed_.notify_all();
    return text == "acdefgh" || text == "acefgh" || text == "acegh";
  }
  bool confirm(const Case&, const std::stop_token& stop) override {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return arrived_; }))
      throw Cancelled();
    return true;
  }

 private:
  bool arrived_ = false;
  std::mutex mutex_;
  std::condition_variable_any changed_;
};

TEST(Search, GoesOnForManyRoundsWhileAWinnerIsConfirmed) {
  SlowToConfirm oracle;
  EXPECT_EQ(reduce("abcdefgh", oracle, {.jobs = 2}), "acegh");
}

TEST(Search, PassesOnAnErrorInKeepingAWinner) {
  for (const unsigned jobs : {1, 4}) {
    Predicates oracle(hasAllOf("c"));
    const auto onBest = [](auto&, auto, auto) { throw Error("the disk is full"); };
    EXPECT_THROW(reduce("abcdef", oracle, {.jobs = jobs, .onBest = onBest}), Error);
  }
}

TEST(Schedule, GoesOnToOtherChoicesAfterASmallStepInALargeCase) {
  const auto eight = [] {
    std::vector<Edit> edits(8);
    for (uint32_t i = 0; i < edits.size(); ++i)
      edits[i].sharedBytes = i;
    return edits;
  };
  Schedule schedule;
  const auto choices = [&](uint64_t units, size_t most) {
    schedule.reset({{{"choose", PassInfo::Kind::Choices}, eight}}, units);
    std::vector<uint32_t> given;
    for (std::optional<Proposal> next; given.size() < most && (next = schedule.next());)
      given.push_back(*next->edit.sharedBytes);
    return given;
  };
  EXPECT_THAT(choices(9000, 2), testing::ElementsAre(0, 4));
  EXPECT_THAT(choices(8990, 99), testing::ElementsAre(2, 6, 1, 5, 3, 7, 0, 4));
  EXPECT_THAT(choices(500, 2), testing::ElementsAre(0, 4));
  EXPECT_THAT(choices(499, 2), testing::ElementsAre(0, 4));
}

}  // namespace
}  // namespace gpu_reduce
