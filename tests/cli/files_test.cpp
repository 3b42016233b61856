// No command loses a file of the user's, and no result holds one that it does not need.
#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class UsersFiles : public CommandTest {
 protected:
  UsersFiles() { writeCase(kernel(kSquare), kLaunch + sidesWith("square")); }

  void expectRefused(const Words& words, const fs::path& name) const {
    const std::string before = allIn("out");
    const Finished finished = gpuReduce(words);
    EXPECT_EQ(finished.exit.code, 2) << name;
    EXPECT_THAT(finished.errors, HasSubstr(name));
    EXPECT_EQ(allIn("out"), before);
  }
};

TEST_F(UsersFiles, AreNotTakenForAnEarlierResultOrReport) {
  write("out/result.json", "{}");
  expectRefused({"reduce", "case", "-o", "out"}, "result.json");
  write("out/report.md", "mine");
  write("out/run.sh", "mine");
  expectRefused({"report", "case", "-o", "out"}, "report.md");
  write("out/stdout.txt", "mine");
  expectRefused({"run", "case", "--side", "good", "-o", "out"}, "stdout.txt");
}

TEST_F(UsersFiles, KeepNamesThatAResultTakesLater) {
  write("out/in0.bin", "mine");
  expectRefused({"reduce", "case", "-o", "out"}, "in0.bin");
  fs::remove(folder / "out/in0.bin");
  write("out/.next/notes", "mine");
  write("out/original/notes", "mine");
  reduce();
  EXPECT_EQ(read("out/.next/notes") + read("out/original/notes"), "minemine");
}

TEST_F(UsersFiles, IncludeAResultThatHasBeenEdited) {
  reduce();
  write("out/k.ptx", read("out/k.ptx") + "// my note\n");
  expectRefused({"reduce", "case", "-o", "out"}, "k.ptx");
}

TEST_F(UsersFiles, AreNotReachedThroughALink) {
  reduce();
  write("mine", read("out/k.ptx"));
  fs::remove(folder / "out/k.ptx");
  fs::create_symlink("../mine", folder / "out/k.ptx");
  expectRefused({"reduce", "case", "-o", "out"}, "k.ptx");
}

TEST_F(UsersFiles, AnEarlierReportNeverStaysBesideANewResult) {
  reduce({"--report"});
  write("out/notes.txt", "mine");
  reduce();
  EXPECT_THAT(namesIn("out"),
              ElementsAre("case.toml", "k.ptx", "miscompile", "notes.txt", "result.json"));
}

TEST_F(UsersFiles, HaveABackupUnderCreduceWhichLeavesTheTestAlone) {
  const std::string test = "#!/bin/sh\n# Mine.\ngrep -q bug a.txt\n";
  write("test.sh", test, /*executable=*/true);
  write("a.txt", "one\nbug\ntwo\n");
  write("a.txt.orig", "older");
  EXPECT_EQ(gpuReduce({"./test.sh", "a.txt", "test.sh"}).exit.code, 0);
  EXPECT_THAT(read("a.txt"), Not(HasSubstr("two")));
  EXPECT_EQ(read("a.txt.orig"), "older");
  EXPECT_EQ(read("a.txt.orig.2"), "one\nbug\ntwo\n");
  EXPECT_EQ(read("test.sh"), test);
}

using Leaks = CommandTest;

TEST_F(Leaks, AReportHoldsOnlyWhatItsReproducerReads) {
  writeBadcc("case/badcc");
  write("case/include/half.h", "enum { ONE = 1 };\n");
  write("case/include/unused.h", "int secret_header;\n");
  write("case/secret.txt", "secret");
  write("case/data.txt", "secret data");
  write("case/a.c", R"(#include <stdio.h>
#include "half.h"
int secret_function(void) { return 7; }
int main(void) { printf("%d\n", 8 >> ONE); }
)");
  write("case/case.toml", R"(sources = ["a.c"]
program = { files = ["data.txt"], args = ["--secret-argument"] }
good = { compile = "gcc -I. -Iinclude -DSECRET_MACRO=1", env = { SECRET_TOKEN = "x" } }
bad = { compile = "./badcc -I. -Iinclude -DSECRET_MACRO=1 {in} -o {out}", env = { SECRET_TOKEN = "x" } }
)");
  const Finished finished = gpuReduce({"reduce", "case", "-o", "out", "--report"});
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  EXPECT_THAT(allIn("out"), AllOf(Not(HasSubstr("secret")), Not(HasSubstr("SECRET")),
                                  Not(HasSubstr("-I.")), Not(HasSubstr(folder.path().native()))));
  for (const std::string& name : namesIn("out"))
    EXPECT_THAT(finished.output.substr(finished.output.find("What would be sent")),
                HasSubstr("  " + name + "\n"));
  fs::remove_all(folder / "case");
  EXPECT_EQ(runToEnd({{"sh", folder / "out/run.sh"}}, Seconds(60)).exit.code, 1);
}

TEST_F(Leaks, AKernelLosesItsLongName) {
  const std::string name = "_ZN6secret" + std::string(400, 'x');
  std::string ptx = kernel(kSquare);
  writeCase(ptx.replace(ptx.find("k("), 1, name),
            fmt::format("{}kernel = '{}'\n{}", kLaunch, name, sidesWith("square")));
  reduce({"--report"});
  EXPECT_THAT(allIn("out"), Not(HasSubstr("secret")));
}

TEST_F(Leaks, NoFileNamesTheHomeFolderOrTheUser) {
  const fs::path home = folder / "home/ada";
  writeCase(
      kernel(fmt::format("\n// gpu-reduce: keep\n// by ada, from {}/k.cu\n// gpu-reduce: end\n{}",
                         home.native(), kSquare)),
      kLaunch + sidesWith("crash"));
  fs::create_directories(home);
  fs::rename(folder / "case", home / "case");
  Command ada = command({"reduce", home / "case", "-o", "out", "--report"});
  ada.environment.insert({{"HOME", home}, {"USER", "ada"}});
  ASSERT_EQ(runToEnd(ada, Seconds(900)).exit.code, 0);
  EXPECT_THAT(allIn("out"), Not(testing::ContainsRegex("\\bada\\b")));
}

TEST_F(Leaks, AScriptTakesAlongWhatItReadsAndNoMore) {
  writeCase(kernel(kSquare), std::string(kLaunch) +
                                 "[good]\nrun = 'interpreter'\n[bad]\nrun = 'interpreter'\n"
                                 "compile = 'sh ../tools/cc.sh {in} {out}'");
  write("tools/cc.sh", R"(exec sed -f "${0%/*}/rules" "$1" >"$2")");
  write("tools/rules", "s/mul.hi.s32/mul.hi.u32/");
  write("tools/unrelated", "");
  reduce();
  EXPECT_THAT(namesIn("out"), ElementsAre("case.toml", "k.ptx", "result.json", "tools/tools/cc.sh",
                                          "tools/tools/rules"));
}

using Released = CommandTest;

TEST_F(Released, AResultOfTheFirstReleaseOpensWhole) {
  fs::copy("corpus/released/0.1.0", folder / "case", fs::copy_options::recursive);
  const std::string before = allIn("case");
  EXPECT_EQ(check("case")["message"], nlohmann::json::parse(read("case/result.json"))["message"]);
  EXPECT_EQ(check("case/original")["verdict"], "mismatch");
  ASSERT_EQ(gpuReduce({"report", "case", "-o", "report"}).exit.code, 0);
  EXPECT_THAT(read("report/report.md"), HasSubstr("fixes the unreduced case too"));
  EXPECT_EQ(reduce()["reduced"]["instructions"], 5);
  EXPECT_FALSE(fs::exists(folder / "out/original") || fs::exists(folder / "report/original"));
  EXPECT_EQ(allIn("case"), before);
}

}  // namespace
}  // namespace gpu_reduce
