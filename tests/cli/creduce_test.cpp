#include <csignal>
#include <thread>

#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Creduce : public CommandTest {
 protected:
  Creduce() { write("a.txt", kText); }

  void writeTest(const std::string& commands) const {
    write("test.sh", "#!/bin/sh\n" + commands + "\n", /*executable=*/true);
  }
  Finished succeed(const Words& words) const {
    const Finished finished = gpuReduce(words);
    EXPECT_TRUE(finished.succeeded()) << finished.errors;
    return finished;
  }
  /// The file without its white space.
  std::string squeezed(const fs::path& name) const {
    std::string text = read(name);
    std::erase_if(text, [](unsigned char c) { return std::isspace(c); });
    return text;
  }

  static constexpr const char* kText = "one\ntwo needle three\nfour\n";
  static constexpr const char* kGrep = "grep -q needle a.txt";
};

TEST_F(Creduce, KeepsTheContractOfTheTest) {
  writeTest(fmt::format(R"sh(echo "$# $(ls -A) $(ls -A "$TMPDIR")" >>{}/seen
touch litter "$TMPDIR/litter"
{})sh",
                        folder.path().native(), kGrep));
  fs::permissions(folder / "a.txt", fs::perms::owner_all);
  succeed({"--n", "1", "test.sh", "a.txt"});
  EXPECT_EQ(squeezed("a.txt"), "needle");
  EXPECT_EQ(fs::status(folder / "a.txt").permissions(), fs::perms::owner_all);
  EXPECT_EQ(read("a.txt.orig"), kText);
  EXPECT_THAT(read("seen"), testing::MatchesRegex("(0 a.txt \n)+"));

  write("a.txt", "another needle\n");
  succeed({"test.sh", "a.txt"});
  EXPECT_EQ(read("a.txt.orig"), kText);
}

TEST_F(Creduce, TakesAFolderAndAnotherShell) {
  write("src/deep/b.txt", kText);
  write("src/c.txt", kText);
  succeed({"--shell", "sh", "-c", "[ $0 = sh ] && grep -q needle src/deep/b.txt", "src/"});
  EXPECT_EQ(squeezed("src/deep/b.txt"), "needle");
  EXPECT_EQ(squeezed("src/c.txt"), "");
  EXPECT_EQ(read("src.orig/deep/b.txt"), kText);
}

TEST_F(Creduce, ExplainsATestThatFailsOrAlwaysPasses) {
  writeTest("cat helper.h");
  Finished finished = gpuReduce({"test.sh", "a.txt"});
  EXPECT_EQ(finished.exit.code, 2);
  EXPECT_THAT(finished.errors, ContainsRegex("fails on the original.*helper.h.*absolute path"));

  writeTest(fmt::format("grep -q needle {}/a.txt", folder.path().native()));
  finished = gpuReduce({"test.sh", "a.txt"});
  EXPECT_EQ(finished.exit.code, 2);
  EXPECT_THAT(finished.errors, HasSubstr("passes even on empty files"));
  EXPECT_EQ(read("a.txt"), kText);
  EXPECT_FALSE(fs::exists(folder / "a.txt.orig"));
}

TEST_F(Creduce, KillsTheWholeGroupOfASlowTest) {
  writeTest(fmt::format("sleep 600 &\necho $! >{}/pid\nwait", folder.path().native()));
  EXPECT_THAT(gpuReduce({"--timeout", "1", "test.sh", "a.txt"}).errors, HasSubstr("--timeout"));
  const fs::path program = fmt::format("/proc/{}/exe", squeezed("pid"));
  for (int wait = 0; wait < 1000 && fs::exists(program); ++wait)
    std::this_thread::sleep_for(Seconds(0.01));
  EXPECT_FALSE(fs::exists(program));
}

TEST_F(Creduce, HonoursTheOptionsOfCvise) {
  const Finished finished =
      succeed({"-n", "1", "--tidy", "--print-diff", "--no-cache", "--also-interesting", "77",
               "--log-file", "log", "--sllooww", "--remove-pass", "text-tokens,text-runs,LinesPass",
               "-c", "grep -q needle a.txt || exit 77", "a.txt"});
  EXPECT_EQ(read("a.txt"), "two needle three\n");
  EXPECT_FALSE(fs::exists(folder / "a.txt.orig"));
  EXPECT_THAT(finished.output, HasSubstr("\n-four\n"));
  EXPECT_EQ(finished.errors, "");
  EXPECT_THAT(read("log"), ContainsRegex("--sllooww is ignored.*no pass 'LinesPass'"));
  EXPECT_THAT(read("cvise_extra_0000/a.txt"), Not(HasSubstr("needle")));
}

TEST_F(Creduce, AcceptsTheOptionsOfCreduce) {
  writeTest(kGrep);
  const Finished finished =
      succeed({"--remove-pass", "pass_clang", "rename-fun", "--add-pass", "pass_lines", "0", "1",
               "--timing", "--log-level", "ERROR", "--save-temps", "test.sh", "a.txt"});
  EXPECT_EQ(finished.errors, "");
  EXPECT_EQ(squeezed("a.txt"), "needle");
  EXPECT_GT(fs::remove_all(folder / "tmp"), 8);
  fs::create_directory(folder / "tmp");
}

TEST_F(Creduce, ListsThePassesOfTheFiles) {
  EXPECT_THAT(succeed({"--list-passes"}).output,
              ContainsRegex("cxx-inline.*forward.*ir-globals.*text-lines"));
  write("a.c", "int x;\n");
  EXPECT_THAT(succeed({"--list-passes", "--not-c", "a.c"}).output, Not(HasSubstr("cxx-")));
}

TEST_F(Creduce, FindsFilesWithOrWithoutTheirFolders) {
  for (const char* path : {"src/a.txt", "a.txt"}) {
    write("src/a.txt", kText);
    succeed({"-c", fmt::format("grep -q needle {}", path), "src/a.txt"});
    EXPECT_EQ(squeezed("src/a.txt"), "needle");
  }
}

TEST_F(Creduce, GivesEachFileThePassesOfItsLanguage) {
  write("a.c", "#define TWICE(x) ((x) + (x))\nint f(int a) { return a; }\nint g = TWICE(21);\n");
  write("k.ptx", kernel(kSquare) + ".visible .entry other() { ret; }\n");
  write("unused.h", "int h(void);\n");
  const Finished finished =
      succeed({"-n", "1", "--remove-pass", "text-runs,text-tokens", "-c",
               ("grep -q needle a.txt && grep -q mul.hi k.ptx && test -f unused.h && "
                "cc -Werror -S -o - a.c | grep -q 'long.42'"),
               "a.txt", "a.c", "k.ptx", "unused.h"});
  EXPECT_EQ(squeezed("a.c"), "intg=42;");
  EXPECT_EQ(squeezed("unused.h"), "");
  EXPECT_EQ(read("a.txt"), "two needle three\n");
  EXPECT_THAT(read("k.ptx"), Not(ContainsRegex("other|ld.param")));
}

TEST_F(Creduce, ReducesFilesThatTheirLanguageCannotRead) {
  for (const char* name : {"a.c", "a.ptx", "a.ll", "a.f90"}) {
    write(name, "#include \"absent.h\"\r\n} int \xff ( needle ;\r\n@ /* \n");
    succeed({"-c", fmt::format("grep -aq needle {}", name), name});
    EXPECT_EQ(squeezed(name), "needle") << name;
  }
}

TEST_F(Creduce, KeepsWhatOnlyTheTestNeeds) {
  write("a.c", "static int unused(void) { return 1; } // needle\nint main(void) { return 0; }\n");
  succeed({"-c", "grep -q '// needle' a.c && grep -q unused a.c", "a.c"});
  EXPECT_EQ(squeezed("a.c"), "unused//needle");
}

}  // namespace
}  // namespace gpu_reduce
