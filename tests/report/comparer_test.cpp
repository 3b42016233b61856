// The comparison of programs, and the script that repeats it for run.sh.
#include "report/reproducer/comparer.h"

#include <gmock/gmock.h>

#include <random>

#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::report {
namespace {

Outcome printing(std::string text, std::string file = "") {
  Outcome outcome{.output = std::move(text)};
  outcome.files["result"] = {Blob(std::move(file))};
  return outcome;
}

TEST(OutputComparison, TakesOnlyTheNumbersThatChangeForNoise) {
  OutputComparison comparison({});
  comparison.learnNoise(printing("sum 5050 in 0.31 s\n"), printing("sum 5050 in  12.5 s\n"));
  EXPECT_TRUE(comparison.same(printing("sum 5050 in 1 s\n"), printing("sum 5050 in 2e-3 s\n")));
  EXPECT_FALSE(comparison.same(printing("sum 5050 in 1 s\n"), printing("sum 5049 in 1 s\n")));
}

TEST(OutputComparison, ComparesFilesAndLinesUnlessTheyAreLeftOut) {
  EXPECT_FALSE(OutputComparison({}).same(printing("", "1"), printing("", "2")));
  EXPECT_TRUE(
      OutputComparison({.ignoredFiles = {"res*"}}).same(printing("", "1"), printing("", "2")));
  EXPECT_TRUE(OutputComparison({.ignoredLines = {"^built"}})
                  .same(printing("built by a\n1\n"), printing("1\n")));
}

TEST(OutputComparison, ReadsNumbersAsFortransCompilersWriteThem) {
  const OutputComparison comparison({.anyFormat = true});
  EXPECT_TRUE(comparison.sameText("   1.50000000  2", " 0.15D+01 2"));
  EXPECT_FALSE(comparison.sameText("1.5000001", "1.5"));
  EXPECT_FALSE(comparison.sameText("9007199254740993", "9007199254740992"));
}

bool scriptAgrees(const OutputComparison& comparison, const Outcome& a, const Outcome& b) {
  const TemporaryFolder folder;
  writeFile(folder / "compare.sh", comparerFor(comparison));
  for (const auto& [name, run] : {std::pair{"a", &a}, {"b", &b}}) {
    writeFiles(folder / name, run->files);
    writeFile(folder / name / "run.stdout", run->output);
    writeFile(folder / name / "run.stderr", run->errors);
    writeFile(folder / name / "run.status", "0\n");
  }
  return runToEnd({{"sh", "compare.sh", "a", "b"}, folder.path()}, Seconds(60)).succeeded();
}

TEST(Comparer, DecidesAsTheJudgeDoes) {
  const std::vector<Words> likes = {{"1", "1.0", " 1", "0.1D+01", "1.001", "2"},
                                    {"NaN", "nan", "-Inf", "***", "info"},
                                    {"0x1f", "0x20", "deadbeef", "1.5-100", "1.5e-100"},
                                    {"\n", " \n", "\nskip it\n", "\r\n"},
                                    {" x=", "'$(x)\\", "\xe9"}};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  unsigned agreed = 0;
  constexpr unsigned kRounds = 80;
  for (unsigned round = 0; round < kRounds; ++round) {
    std::vector<std::pair<const Words*, size_t>> plan;
    while (plan.size() < 5)
      plan.emplace_back(&likes[random() % likes.size()], random());
    const auto draw = [&] {
      std::string text;
      for (const auto& [words, usual] : plan)
        text += (*words)[(random() % 10 == 0 ? random() : usual) % words->size()] + " ";
      return round % 2 == 0 ? printing(text) : printing("", text);
    };
    OutputComparison comparison({.tolerance = {.relative = round % 3 == 0 ? 0.01 : 0},
                                 .anyOrder = round % 5 == 0,
                                 .anyFormat = round % 4 < 2,
                                 .ignoredLines = {"^skip"}});
    comparison.learnNoise(draw(), draw());
    const Outcome a = draw(), b = draw();
    EXPECT_EQ(scriptAgrees(comparison, a, b), comparison.same(a, b)) << "in round " << round;
    agreed += comparison.same(a, b);
  }
  EXPECT_THAT(agreed, testing::AllOf(testing::Gt(10), testing::Lt(kRounds - 10)));
}

}  // namespace
}  // namespace gpu_reduce::report
