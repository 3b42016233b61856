#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::HasSubstr;
using testing::Not;

class Reduce : public CommandTest {
 protected:
  void writeGenerated(std::string_view fault) const {
    writeCase(readFile("corpus/ptxas/150-379/k.ptx"), kLaunch + sidesWith(fault));
  }
};

TEST_F(Reduce, EndsWithOneThreadScalarArgumentsAndTidyText) {
  writeGenerated("square");
  const std::string before = read("case/k.ptx");
  const auto result = reduce();
  EXPECT_EQ(result["verdict"], "mismatch");
  EXPECT_EQ(result["validity"], "interpreted");
  EXPECT_EQ(result["wrong"], "bad");
  EXPECT_GT(result["tests"], 0);
  EXPECT_EQ(result["reduced"], R"({"instructions": 5, "threads": 1, "bytes": 8})"_json);
  EXPECT_THAT(read("out/k.ptx"), HasSubstr("\tmul.hi.s32 %r1, %r0, %r0;\n"));
  EXPECT_EQ(read("case/k.ptx"), before);
}

TEST_F(Reduce, WritesACaseThatStandsAlone) {
  writeGenerated("borrow");
  reduce();
  fs::remove_all(folder / "case");
  fs::rename(folder / "out", folder / "moved $(away)");
  EXPECT_EQ(check("moved $(away)")["verdict"], "mismatch");
}

TEST_F(Reduce, GivesTheSameResultEachTimeWithOneJob) {
  writeGenerated("branch");
  const auto first = reduce({"-j", "1"});
  const std::string text = read("out/k.ptx") + read("out/case.toml");
  EXPECT_EQ(reduce({"-j", "1"})["tests"], first["tests"]);
  EXPECT_EQ(read("out/k.ptx") + read("out/case.toml"), text);
  EXPECT_LE(first["reduced"]["instructions"], 8);
}

TEST_F(Reduce, ScoresEachPassAndDoesWithoutThoseThatAreRemoved) {
  writeGenerated("square");
  const auto result = reduce({"-j", "1"});
  int tests = 0;
  for (const auto& score : result["passes"])
    tests += score["tests"].get<int>();
  EXPECT_EQ(tests, result["tests"]);
  EXPECT_GT(result["passes"]["observe"]["wins"], 0);

  const auto passes = reduce({"--remove-pass", "observe,tidy"})["passes"];
  EXPECT_FALSE(passes.contains("observe") || passes.contains("tidy")) << passes;
  EXPECT_THAT(gpuReduce({"reduce", "case", "--remove-pass", "obsrve", "--time-limit", "0"}).errors,
              HasSubstr("no pass 'obsrve'"));
}

TEST_F(Reduce, KeepsTheThreadsThatTheBugNeeds) {
  writeGenerated("barrier");
  EXPECT_GT(reduce()["reduced"]["threads"], 1);
  EXPECT_THAT(read("out/k.ptx"), HasSubstr("bar.sync"));
}

TEST_F(Reduce, KeepsTheSameFaultHangOrCrash) {
  for (const auto& [fault, words] :
       {std::pair("trap", "faults: a trap"), {"hang", "hangs"}, {"crash", "in fold_square"}}) {
    writeGenerated(fault);
    const auto result = reduce();
    EXPECT_THAT(result["message"].get<std::string>(), HasSubstr(words));
    EXPECT_THAT(read("out/k.ptx"), HasSubstr("mul.hi.s32"));
    EXPECT_LE(result["reduced"]["instructions"], 15) << fault;
  }
}

TEST_F(Reduce, KeepsTheGoodSideWrongIfItWas) {
  writeCase(kernel(kSquare), std::string(kLaunch) +
                                 "[bad]\nrun = \"interpreter\"\n[good]\nrun = "
                                 "\"interpreter\"\ncompile = \"./miscompile square {in} {out}\"");
  EXPECT_EQ(reduce()["wrong"], "good");
}

TEST_F(Reduce, StatesTheRateOfAFlakyMismatch) {
  writeCase(kernel(kSquare), fmt::format("{}{}env.COUNTER = \"{}\"\n", kLaunch, sidesWith("flaky"),
                                         (folder / "counter").native()));
  const auto result = reduce({"-j", "1"});
  EXPECT_NEAR(result["rate"].get<double>(), 1.0 / 3, 0.1);
  EXPECT_EQ(result["reduced"]["instructions"], 5);
}

TEST_F(Reduce, FindsABugInACalledFunction) {
  writeCase(
      kernel("{ .param .b32 a; .param .b32 r; st.param.b32 [a], %x; call (r), f, (a);"
             "  ld.param.b32 %y, [r]; }",
             std::string(".func (.param .b32 result) f(.param .b32 value) { .reg .b32 %x, %y;\n"
                         "ld.param.b32 %x, [value];\n") +
                 kSquare + "st.param.b32 [result], %y; ret; }"),
      kLaunch + sidesWith("square"));
  EXPECT_EQ(reduce()["reduced"]["instructions"], 5);
}

TEST_F(Reduce, FindsABugInOneTripOfALoop) {
  writeCase(kernel(R"(mov.u32 %r0, 0; mov.u32 %y, 1;
    again: setp.eq.u32 %p, %r0, 7; selp.u32 %r1, -9, 3, %p;
    mul.hi.s32 %r2, %r1, %r1;
    mad.lo.u32 %y, %y, 33, %r2; add.u32 %r0, %r0, 1; setp.lt.u32 %p, %r0, 200; @%p bra again;)"),
            kLaunch + sidesWith("square"));
  EXPECT_EQ(reduce()["reduced"]["instructions"], 5);
}

TEST_F(Reduce, NarrowsALargeGridToTheGuiltyBlock) {
  writeCase(
      kernel(R"(mov.u32 %r0, %ctaid.x; mad.wide.u32 %rd0, %r0, 256, %rd0;
    setp.eq.u32 %p, %r0, 777; selp.u32 %r1, -5, 5, %p;
    mul.hi.s32 %y, %r1, %r1;)"),
      "[launch]\ngrid = 1024\nblock = 64\nargs = [{ file = \"in.bin\" }, { zeros = 262144 }]\n" +
          sidesWith("square"));
  EXPECT_EQ(reduce()["reduced"], R"({"instructions": 5, "threads": 1, "bytes": 8})"_json);
}

TEST_F(Reduce, KeepsAPatternThatOnlyTheBadSideEmits) {
  writeCase(readFile("corpus/ptxas/150-379/k.ptx"),
            kLaunch + sidesWith("square") + "[symptom]\nemits = 'mul\\.hi\\.u32 \\S+ %r6, %r6'\n");
  EXPECT_LE(reduce()["reduced"]["instructions"], 6);
}

TEST_F(Reduce, CutsAwayWhatTheInterpreterLacks) {
  writeCase(kernel(std::string("frobnicate.b32 %r0, %x;\n") + kSquare),
            kLaunch + sidesWith("square") + "[symptom]\nemits = 'mul.hi.u32'\n");
  EXPECT_EQ(check("case")["validity"], "unchecked");
  EXPECT_EQ(reduce()["validity"], "interpreted");
  EXPECT_THAT(read("out/k.ptx"), Not(HasSubstr("frobnicate")));
}

TEST_F(Reduce, LetsTheReferenceStandInForExpectedValues) {
  writeGenerated("square");
  ASSERT_EQ(gpuReduce({"run", "case", "--side", "good", "-o", "case/right"}).exit.code, 0);
  writeCase(read("case/k.ptx"),
            std::string(kLaunch) +
                "[good]\nexpected = \"right\"\n[bad]\nrun = "
                "\"interpreter\"\ncompile = \"{case}/miscompile square {in} {out}\"");
  EXPECT_EQ(reduce()["reduced"]["instructions"], 5);
  EXPECT_THAT(read("out/case.toml"), HasSubstr("expected = \"expected\""));
}

TEST_F(Reduce, LeavesAKeptRegionAlone) {
  const std::string kept =
      "// gpu-reduce: keep\n add.u32 %r0, %x, 12345; // mine\n// gpu-reduce: end\n";
  writeCase(kernel("\n" + kept + kSquare), kLaunch + sidesWith("square"));
  EXPECT_EQ(reduce()["reduced"]["threads"], 1);
  EXPECT_THAT(read("out/k.ptx"), HasSubstr(kept));
}

TEST_F(Reduce, RefusesAnUndefinedCaseUnlessAllowedAndThenKeepsItsRule) {
  writeCase(kernel("ld.global.u32 %r0, [%rd1+4096]; add.u32 %y, %r0, %x;"),
            kLaunch + sidesWith("none"));
  EXPECT_EQ(gpuReduce({"reduce", "case", "-o", "out"}).exit.code, 3);
  EXPECT_FALSE(fs::exists(folder / "out"));
  const Finished allowed = gpuReduce({"reduce", "case", "-o", "out", "--allow-undefined"});
  EXPECT_EQ(allowed.exit.code, 0);
  EXPECT_EQ(check("out")["rule"], "out-of-bounds");
  EXPECT_LT(nlohmann::json::parse(read("out/result.json"))["reduced"]["instructions"], 10);
}

TEST_F(Reduce, ShedsABugOfTheKernelThatTheMismatchDoesNotNeed) {
  writeCase(kernel(std::string(kSquare) + "st.shared.u32 [s], %t;", ".shared .u32 s;"),
            kLaunch + sidesWith("square") + "[symptom]\nemits = 'mul.hi.u32'\n");
  ASSERT_EQ(check("case")["verdict"], "undefined");
  const nlohmann::json result = reduce();
  EXPECT_EQ(result["verdict"], "mismatch");
  EXPECT_THAT(result.dump(), testing::HasSubstr("race"));
}

TEST_F(Reduce, EndsWithPlainBuffersWhereTheLaunchHadPointers) {
  const std::string code = kernel(
      "ld.const.u32 %r0, [bias]; xor.b32 %x, %x, %r0;" + std::string(kSquare), ".const .u32 bias;");
  writeCase(
      substitute(substitute(code, ".param .u64 in, .param .u64 out", ".param .align 8 .b8 in[16]"),
                 "[out]", "[in+8]"),
      R"([launch]
block = 64
args = [{ bytes = "00000000000000000000000000000000", pointers = [{ to = "pool" }, { at = 8, to = "pool", plus = 1024 }] }]
memory = [{ name = "pool", file = "in.bin" }]
variables = [{ name = "bias", u32 = 5 }]
)" + sidesWith("square"));
  EXPECT_EQ(reduce()["wrong"], "bad");
  EXPECT_THAT(read("out/case.toml"),
              testing::Not(testing::ContainsRegex("pointer|memory|variables")));
}

TEST_F(Reduce, NeverWritesOverItsInputOrAStrangersFiles) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("square"));
  EXPECT_THAT(gpuReduce({"reduce", "case", "-o", "case/."}).errors, HasSubstr("holds the input"));
  write("other/k.ptx", "mine");
  EXPECT_THAT(gpuReduce({"reduce", "case", "-o", "other"}).errors,
              HasSubstr("already holds k.ptx"));
  EXPECT_EQ(read("other/k.ptx"), "mine");
}

TEST_F(Reduce, NamesANewFolderAfterTheCase) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("square"));
  const Finished finished = gpuReduce({"reduce", "case"});
  gpuReduce({"reduce", "case/case.toml"});
  EXPECT_TRUE(fs::exists(folder / "case.reduced/case.toml") &&
              fs::exists(folder / "case.reduced-2/case.toml"));
  EXPECT_THAT(finished.output,
              testing::ContainsRegex("mul.hi.s32.*arg0:.*expected \\(good\\) +actual \\(bad\\)"));
}

TEST_F(Reduce, KeepsTheWorkaroundWithoutGoingBack) {
  NEEDS("clang++-14");
  NEEDS("clang++-22");
  const Finished finished =
      gpuReduce({"reduce", fs::absolute("corpus/reports/rotate"), "-o", "out"});
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  EXPECT_THAT(finished.errors, testing::Not(testing::HasSubstr("going back")));
  write("out/case.toml", substitute(read("out/case.toml"), "clang++-14 -O2", "clang++-14 -O0"));
  EXPECT_EQ(check("out")["verdict"], "agree");
}

}  // namespace
}  // namespace gpu_reduce
