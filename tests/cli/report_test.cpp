#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Report : public CommandTest {
 protected:
  std::string reportOn(const fs::path& path, Words flags = {}) const {
    flags.insert(flags.begin(), {"report", path, "-o", "report"});
    const Finished finished = gpuReduce(flags);
    EXPECT_EQ(finished.exit.code, 0) << finished.errors;
    return read("report/report.md");
  }

  static fs::path inCorpus(const char* name) { return fs::absolute("corpus/reports") / name; }
};

TEST_F(Report, MarksTheWrongInstructionAndItsOperands) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("square"));
  EXPECT_THAT(reportOn("case"),
              AllOf(HasSubstr("# `miscompile` miscompiles mul.hi"),
                    HasSubstr("`mul.hi.u32 %y, %x, %x` with %x = 0x"),
                    ContainsRegex("mul.hi.s32 %y, %x, %x +mul.hi.u32 %y, %x, %x +<-- 0x"),
                    HasSubstr("Workaround: leave out `miscompile`")));
}

TEST_F(Report, RefusesWhatIsNoBug) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("none"));
  EXPECT_EQ(gpuReduce({"report", "case", "-o", "report"}).exit.code, 1);
  writeCase(kernel("add.u32 %y, %r0, 1;"), kLaunch + sidesWith("square"));
  EXPECT_EQ(gpuReduce({"report", "case", "-o", "report"}).exit.code, 3);
  EXPECT_FALSE(fs::exists(folder / "report"));
}

TEST_F(Report, KeepsTheUsersFiles) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("crash"));
  write("report/run.sh", "mine");
  EXPECT_EQ(gpuReduce({"report", "case", "-o", "report"}).exit.code, 2);
  EXPECT_EQ(read("report/run.sh"), "mine");
}

TEST_F(Report, FollowsAReductionAndTriesTheOriginal) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("crash"));
  reduce({"--report"});
  EXPECT_THAT(read("out/report.md"),
              AllOf(HasSubstr("in fold_square"), HasSubstr("fixes the unreduced case too"),
                    HasSubstr("showed the bug"), Not(HasSubstr(folder.path().native()))));
  EXPECT_THAT(reportOn("out"), HasSubstr("fixes the unreduced case too"));
}

TEST_F(Report, PointsFromPtxToTheLineOfItsSource) {
  writeCase(kernel(R"(.loc	1 7 4
    or.b32 %r0, %x, 1;
    .loc	1 3 8 // model.py:3:8 @[ model.py:9:2 ]
    or.b32 %x, %r0, 0x80000000;
    mul.hi.s32 %y, %x, %x;)",
                   R"(.file 1 "/src/model.py")"),
            kLaunch + std::string("producer = \"Triton 3.6.0\"\n") + sidesWith("pair"));
  reduce({"--report"});
  EXPECT_THAT(read("out/report.md"), HasSubstr("it is at model.py:3 (called from model.py:9). The "
                                               "kernel came from `Triton 3.6.0`."));
  EXPECT_FALSE(fs::exists(folder / "out.workaround"));
}

TEST_F(Report, BlamesTheBackEndThoughAnOptimisationExposesIt) {
  NEEDS("clang++-14");
  NEEDS("clang++-22");
  EXPECT_THAT(reportOn(inCorpus("rotate")),
              AllOf(HasSubstr("# The NVPTX back end of clang++ 14"), HasSubstr("llvm.fshl.i64"),
                    HasSubstr("Workaround: use clang++ 22")));
}

TEST_F(Report, NamesTheFirstBadPass) {
  NEEDS("clang++-14");
  NEEDS("nvcc");
  EXPECT_THAT(reportOn(inCorpus("activemask-merged")),
              AllOf(HasSubstr("# EarlyCSEPass in clang++ 14"), ContainsRegex("\n- .*activemask")));
}

TEST_F(Report, RunsAProgramsReproducerAndFillsInGccsForm) {
  NEEDS("gcc");
  EXPECT_THAT(reportOn(inCorpus("acc-first-element"), {"--for", "gcc"}),
              HasSubstr("showed the bug"));
  EXPECT_THAT(read("report/bugzilla.txt"), AllOf(HasSubstr("gcc version"), HasSubstr("vectors.i"),
                                                 HasSubstr("Keywords: wrong-code, openacc.")));
  const Finished run = runToEnd({{"sh", folder / "report/run.sh"}}, Seconds(300));
  EXPECT_EQ(run.exit.code, 1);
  EXPECT_THAT(run.output, HasSubstr("+sum[0] is 0, not 1001"));
}

TEST_F(Report, ComparesFortransNumbersAsCheckDoes) {
  write("case/a.F90", "print '(f8.' // DIGITS // ')', 1.5\nprint '(i0)', ishft(8, -1)\nend\n");
  const auto compiler = [&](const char* name, const char* digits, const char* edit) {
    write(fs::path("case") / name,
          fmt::format(
              "#!/bin/sh\nsed '{}' \"$1\" >b.F90 && gfortran '-DDIGITS=\"{}\"' b.F90 -o \"$2\"\n",
              edit, digits),
          /*executable=*/true);
  };
  write(
      "case/case.toml",
      "sources = ['a.F90']\ngood.compile = './old {in} {out}'\nbad.compile = './new {in} {out}'\n");
  compiler("old", "2", "");
  compiler("new", "4", "s/-1/1/");
  EXPECT_THAT(reportOn("case"), AllOf(HasSubstr("showed the bug"), Not(HasSubstr("interpreter"))));
  compiler("../report/new", "4", "");
  EXPECT_EQ(runToEnd({{"sh", folder / "report/run.sh"}}, Seconds(60)).exit.code, 0);
}

TEST_F(Report, AccusesNoCompilerOfWhatWasNotChecked) {
  write("case/a.c", "#pragma fast\nint main(int n, char** v) { return n >> 1; }\n");
  writeBadcc("case/badcc");
  write("case/case.toml",
        "sources = ['a.c']\ngood.compile = 'gcc'\nbad.compile = './badcc {in} -o {out}'\n");
  EXPECT_THAT(reportOn("case"), AllOf(HasSubstr("not proven"), HasSubstr("nothing checks `fast`"),
                                      Not(ContainsRegex("miscompiles|is wrong"))));
}

TEST_F(Report, ItsScriptTellsABugFromAMendedAndFromAMissingCompiler) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("square"));
  EXPECT_THAT(reportOn("case"), Not(HasSubstr("driver")));
  Command script = command({});
  script.environment["GPU_REDUCE"] = script.words[0];
  script.words = {"sh", folder / "report/run.sh"};
  EXPECT_EQ(runToEnd(script, Seconds(60)).exit.code, 1);
  write("report/miscompile", "#!/bin/sh\nexec cp \"$2\" \"$3\"\n", /*executable=*/true);
  EXPECT_EQ(runToEnd(script, Seconds(60)).exit.code, 0);
  fs::remove(folder / "report/miscompile");
  EXPECT_EQ(runToEnd(script, Seconds(60)).exit.code, 2);
}

TEST_F(Report, GivesGccNoKeywordThatDoesNotApply) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("crash"));
  EXPECT_THAT(reportOn("case", {"--for", "gcc"}), HasSubstr("Keywords: ice-on-valid-code."));
}

TEST_F(Report, TriageGroupsByCauseAndSetsTheRestAside) {
  fs::create_directory(folder / "night");
  const auto add = [&](const char* name, const std::string& code, const char* fault) {
    writeCase(kernel(code), kLaunch + sidesWith(fault));
    fs::rename(folder / "case", folder / "night" / name);
  };
  add("a", kSquare, "square");
  add("b", std::string("xor.b32 %x, %x, 5;") + kSquare, "square");
  add("c", kSquare, "crash");
  add("d", kSquare, "none");
  EXPECT_EQ(gpuReduce({"triage", "night", "-o", "out"}).exit.code, 0);
  EXPECT_THAT(read("out/triage.md"), AllOf(HasSubstr("| 2 | `miscompile` miscompiles mul.hi |"),
                                           ContainsRegex("\\| 1 \\| .*fold_square.* \\| `c` \\|"),
                                           HasSubstr("| `d` | `agree: the sides agree` |")));
}

}  // namespace
}  // namespace gpu_reduce
