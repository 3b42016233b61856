// Runs each line of corpus/probes/probes.txt.
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "support/command_line.h"
#include "support/source.h"
#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

const fs::path kProbes = "corpus/probes";

struct Probe {
  std::string line, expected, folder;
  Words arguments;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest chooses the name.
void PrintTo(const Probe& probe, std::ostream* stream) { *stream << probe.line; }

std::vector<Probe> allProbes() {
  const std::string text = readFile(kProbes / "probes.txt");
  std::map<std::string, std::string> names;
  std::vector<Probe> probes;
  for (const llvm::StringRef given : llvm::split(text, '\n')) {
    std::string line = given.str(), name, value;
    if (RE2::FullMatch(line, R"((\w+) = (.*))", &name, &value))
      names["$" + name] = value;
    if (!name.empty() || line.empty() || !llvm::isAlpha(line[0]))
      continue;
    for (const auto& [from, to] : names)
      line = substitute(line, from, to);
    const Words words = splitCommandLine(line);
    probes.push_back({line, words[0], words[1],
                      words.size() > 2 ? Words(words.begin() + 2, words.end()) : Words{"."}});
  }
  return probes;
}

class Probes : public CommandTest, public testing::WithParamInterface<Probe> {
 protected:
  void SetUp() override {
    fs::copy(kProbes / GetParam().folder, folder / "case", fs::copy_options::recursive);
    const std::string commands =
        GetParam().line + (fs::exists(folder / "case/case.toml") ? read("case/case.toml") : "");
    for (const char* program : {"nvcc", "mpif90"})
      if (llvm::StringRef(commands).contains(program) && findProgram(program).empty())
        GTEST_SKIP() << "needs " << program;
  }

  Finished runIn(const char* place, Words words, const Words& more, bool isMended = false) const {
    llvm::append_range(words, more);
    Command inPlace = command(words);
    inPlace.folder /= place;
    if (isMended)
      inPlace.environment["MENDED"] = "1";
    return runToEnd(inPlace, Seconds(900));
  }

  nlohmann::json verdictIn(const char* place, const Words& arguments, bool isMended = false) const {
    return nlohmann::json::parse(runIn(place, {"check", "--json"}, arguments, isMended).output);
  }

  size_t tokensOfResult() const {
    static const RE2 token(R"(\w+|\S)");
    size_t count = 0;
    for (const fs::path& path : fs::recursive_directory_iterator(folder / "out")) {
      const std::string text = Source(path).is(Lang::Text) ? "" : readFile(path);
      for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, token);)
        ++count;
    }
    return count;
  }
};

TEST_P(Probes, Hold) {
  const auto& [line, expected, name, arguments] = GetParam();
  if (size_t most = 0; RE2::FullMatch(expected, R"((?:reduces|stays):(\d+))", &most)) {
    const Finished finished = runIn("case", {"reduce", "-o", "../out"}, arguments);
    ASSERT_EQ(finished.exit.code, 0) << finished.errors;
    EXPECT_EQ(verdictIn("out", {"."})["verdict"], "mismatch");
    if (expected.starts_with("stays")) {
      EXPECT_EQ(verdictIn("out", {"."}, /*isMended=*/true)["verdict"], "agree");
    }
    EXPECT_LE(tokensOfResult(), most) << finished.output;
    return;
  }
  nlohmann::json got = verdictIn("case", arguments);
  if (expected == "defined")
    EXPECT_TRUE(got["verdict"] == "agree" && got["validity"] != "unchecked" &&
                got["wrong"] == "none")
        << got;
  else if (expected == "unvouched")
    EXPECT_TRUE(got["verdict"] == "undefined" ||
                (got["verdict"] != "error" && got["validity"] == "unchecked"))
        << got;
  else if (expected == "unblamed")
    EXPECT_TRUE(got["verdict"] != "error" && (got["wrong"] == "none" || got["wrong"] == "unknown"))
        << got;
  else
    EXPECT_EQ(got["verdict"], expected) << got;
}

INSTANTIATE_TEST_SUITE_P(Corpus, Probes, testing::ValuesIn(allProbes()), [](const auto& info) {
  return fmt::format("{}_{}", info.index, substitute(info.param.folder, "-", "_"));
});

}  // namespace
}  // namespace gpu_reduce
