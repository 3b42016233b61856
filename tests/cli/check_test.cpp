#include "oracles/toolchain/families.h"
#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Check : public CommandTest {
 protected:
  std::string errorFor(const std::string& ptx, const std::string& tables) const {
    writeCase(ptx, tables);
    const Finished finished = gpuReduce({"check", "case", "--json"});
    const auto json = nlohmann::json::parse(finished.output);
    EXPECT_EQ(finished.exit.code, 2);
    EXPECT_EQ(json["verdict"], "error");
    return json["message"];
  }

  /// The verdict when the bad side applies a sed script.
  nlohmann::json checkRewritten(const std::string& ptx, const std::string& script,
                                const std::string& more = "") const {
    writeCase(ptx,
              fmt::format("{}[good]\nrun = \"interpreter\"\n[bad]\nrun = \"interpreter\"\n"
                          "compile = '''sh -c \"sed '{}' {{in}} >{{out}}\"'''\n{}",
                          substitute(kLaunch, "4096 }", "4096, type = \"f32\" }"), script, more));
    return check("case");
  }

  const std::string product = kernel(
      "cvt.rn.f32.u32 %f0, %x; mul.f32 %f1, %f0, 0f3DCCCCCD;\n"
      "add.f32 %f2, %f1, %f0; mov.b32 %y, %f2;");
};

TEST_F(Check, ExitsByTheVerdict) {
  for (const auto& [code, fault, status] :
       {std::tuple<std::string, const char*, int>(kSquare, "square", 0),
        {kSquare, "none", 1},
        {kSquare, "unheard-of", 2},
        {"add.u32 %y, %r0, 1;", "square", 3}}) {
    writeCase(kernel(code), kLaunch + sidesWith(fault));
    EXPECT_EQ(gpuReduce({"check", "case"}).exit.code, status);
  }
}

TEST_F(Check, NamesTheIncludedFileThatHasTheFault) {
  NEEDS("gfortran");
  write("m.f90", "program m\n  integer :: i, a(4)\n  include 'step.inc'\n  print *, a\nend\n");
  write("step.inc", "i = 5\na(i) = 1\n");
  EXPECT_THAT(gpuReduce({"check", "m.f90", "--good", "gfortran", "--bad", "gfortran -O2"}).output,
              HasSubstr("step.inc:2: out-of-bounds"));
}

TEST_F(Check, BlamesNoCompilerForAliasedDummiesWhateverHindersTheirCheck) {
  NEEDS("gfortran");
  write("m.f90", readFile("corpus/probes/aliasing/alias.f90"));
  Command checking = command({"check", "m.f90", "--good", "gfortran -std=f2003", "--bad",
                              "gfortran -std=f2003 -O2 -fno-inline"});
  EXPECT_THAT(runToEnd(checking, Seconds(900)).output, HasSubstr("doubt (aliased-dummies)"));

  write("bin/ld",
        fmt::format("#!/bin/sh\ncase \"$*\" in *conditions.so*) exit 1 ;; esac\nexec {} \"$@\"\n",
                    findProgram("ld").native()),
        /*executable=*/true);
  checking.environment["COMPILER_PATH"] = folder / "bin";
  EXPECT_THAT(runToEnd(checking, Seconds(900)).output,
              testing::AllOf(HasSubstr("Validity: unchecked"), HasSubstr("were not looked for")));
}

TEST_F(Check, NamesTheIncludedFileThatLacksItsData) {
  NEEDS("gfortran");
  write("m.F90",
        "#include \"step.h\"\nprogram m\n  use steps\n  integer :: a(9) = 1\n  !$acc wait\n"
        "  call shift(a)\n  print *, a\nend\n");
  write("step.h",
        "module steps\ncontains\nsubroutine shift(a)\n  integer :: a(9), i\n  a(1) = 2\n"
        "  !$acc parallel present(a)\n  a(2) = 3\n  !$acc end parallel\nend\nend\n");
  const std::string line = "gfortran -fopenacc -foffload=disable";
  EXPECT_THAT(gpuReduce({"check", "m.F90", "--good", line, "--bad", line + " -O2"}).output,
              HasSubstr("step.h:6: not-present"));
}

TEST_F(Check, FindsAFaultWhereverTheUserSendsTheSanitizersLogs) {
  write("p.c", "int main(int count, char** words) { return (count + 2147483647) == 0; }\n");
  Command checking = command({"check", "p.c", "--good", "gcc", "--bad", "gcc -O2"});
  checking.environment["UBSAN_OPTIONS"] = "log_path=" + (folder / "log").native();
  EXPECT_THAT(runToEnd(checking, Seconds(300)).output, HasSubstr("signed-overflow"));
}

TEST_F(Check, DoesNotVouchForAConstantThatPtxasRefuses) {
  writeCase(kernel("vadd4.u32.u32.u32 %y, %x, %x, %x;"), kLaunch + sidesWith("none"));
  EXPECT_EQ(check("case")["validity"], "interpreted");
  writeCase(kernel("vadd4.u32.u32.u32 %y, %x, %x, 0;"), kLaunch + sidesWith("none"));
  EXPECT_THAT(check("case").dump(), AllOf(HasSubstr("vadd4"), testing::Not(HasSubstr("agree"))));
}

TEST_F(Check, NamesTheRuleTheLineAndTheThread) {
  writeCase(kernel("ld.global.u32 %y, [%rd1+3844];"), kLaunch + sidesWith("none"));
  const auto json = check("case");
  EXPECT_EQ(json["rule"], "out-of-bounds");
  EXPECT_THAT(json["message"].get<std::string>(),
              AllOf(HasSubstr("k.ptx:14"), HasSubstr("thread (63,0,0)")));
}

TEST_F(Check, TakesFlagsInPlaceOfACaseFile) {
  writeCase(kernel(kSquare), "");
  const Finished finished = gpuReduce({"check", "case/k.ptx", "--good", "cp {in} {out}", "--bad",
                                       "case/miscompile square {in} {out}", "--block", "32,2",
                                       "--arg", "case/in.bin", "--arg", "zeros:4096:i32"});
  EXPECT_EQ(finished.exit.code, 0) << finished.errors;
}

TEST_F(Check, ReadsFilesAsWindowsSavesThem) {
  const auto windows = [](const std::string& text) {
    return "\xEF\xBB\xBF" + substitute(text, "\n", "\r\n");
  };
  writeCase(kernel(kSquare), kLaunch + sidesWith("square"));
  const auto clean = check("case");
  write("case/my kernel.PTX", windows(read("case/k.ptx")));
  write("case/case.toml", windows(substitute(read("case/case.toml"), "k.ptx", "my kernel.PTX")));
  EXPECT_EQ(check("case")["differences"], clean["differences"]);
}

TEST_F(Check, DoesNotBlameACompilerForFusing) {
  const auto json =
      checkRewritten(product, "s/add.f32 %f2, %f1,/fma.rn.f32 %f2, %f0, 0f3DCCCCCD,/");
  EXPECT_EQ(json["verdict"], "agree");
  EXPECT_THAT(json["notes"].dump(), HasSubstr("differ only as the ISA allows"));
}

TEST_F(Check, SeesAWrongFloatUnlessItIsTolerated) {
  EXPECT_EQ(checkRewritten(product, "s/3DCCCCCD/3DCDCCCD/")["verdict"], "mismatch");
  EXPECT_EQ(checkRewritten(product, "s/3DCCCCCD/3DCDCCCD/", "[symptom]\nrtol = 1e-3")["verdict"],
            "agree");
}

TEST_F(Check, ReportsAnUnstableGoodSide) {
  EXPECT_THAT(
      errorFor(
          kernel(kSquare),
          fmt::format("{}[bad]\nrun = \"interpreter\"\n[good]\nrun = \"interpreter\"\ncompile = "
                      "\"./miscompile flaky {{in}} {{out}}\"\nenv.COUNTER = \"{}\"",
                      kLaunch, (folder / "counter").native())),
      HasSubstr("the good side is unstable"));
}

TEST_F(Check, SaysWhereACaseIsWrongAndWhatToDo) {
  const std::string good = kernel(kSquare), sides = sidesWith("none");
  const auto launch = [&](std::string_view from, std::string_view to) {
    return substitute(kLaunch, from, to) + sides;
  };
  EXPECT_THAT(errorFor(good, launch("block", "blokc")),
              HasSubstr("case.toml:4: unknown key 'blokc'; did you mean 'block'?"));
  EXPECT_THAT(errorFor(good, launch("in.bin", "no.bin")),
              AllOf(HasSubstr("case.toml:5: cannot read"), HasSubstr("no.bin")));
  EXPECT_THAT(
      errorFor(good, launch(", { zeros = 4096 }", "")),
      HasSubstr("case.toml:5: kernel 'k' (k.ptx:5) has 2 parameters, but the launch has 1"));
  EXPECT_THAT(errorFor(good, launch("zeros", "i32")),
              HasSubstr("argument 1 is a scalar of 4 bytes, but parameter 'out'"));
  EXPECT_THAT(errorFor(good, launch("block", "kernel = \"j\"\nblock")), HasSubstr("no kernel 'j'"));
  EXPECT_THAT(errorFor(kernel("mov.u32 %y 1;"), kLaunch + sides),
              HasSubstr("k.ptx:14: expected ';'"));
  EXPECT_THAT(errorFor(good, kLaunch + sidesWith("unheard-of")),
              AllOf(HasSubstr("case.toml:10: the bad side"), HasSubstr("no fault 'unheard-of'")));
  EXPECT_THAT(errorFor(good, kLaunch + substitute(sides, "{case}/miscompile", "no-such-compiler")),
              HasSubstr("cannot run 'no-such-compiler'"));
  EXPECT_THAT(errorFor(good, kLaunch + sides + "[symptom]\nemits = '('"),
              HasSubstr("case.toml:12: 'emits' is no regular"));
}

TEST_F(Check, AnswersBadUsageWithAnObjectToo) {
  EXPECT_EQ(nlohmann::json::parse(gpuReduce({"check", "--json", "--frob"}).output)["verdict"],
            "error");
}

class RunSide : public CommandTest {};

TEST_F(RunSide, SaysThatAnUnknownCompilerNeedsPlaceholders) {
  writeCase(kernel(kSquare), std::string(kLaunch) + "[good]\ncompile = \"cp\"\n[bad]\n");
  EXPECT_THAT(gpuReduce({"run", "case", "--side", "good"}).errors,
              testing::HasSubstr("needs {in} and {out}"));
}

TEST_F(RunSide, WritesEachBufferByItsPosition) {
  writeCase(readFile("corpus/ptxas/150-379/k.ptx"), kLaunch + sidesWith("trap"));
  ASSERT_EQ(gpuReduce({"run", "case", "--side", "good", "-o", "out"}).exit.code, 0);
  EXPECT_EQ(read("out/arg0.bin"), read("case/in.bin"));
  EXPECT_EQ(read("out/arg1.bin"), readFile("corpus/ptxas/150-379/recorded/good.arg1.bin"));
  EXPECT_EQ(read("out/stdout.txt") + read("out/stderr.txt"), "");
  EXPECT_EQ(gpuReduce({"run", "case", "--side", "bad", "-o", "out"}).exit.code, 1);
}

TEST_F(RunSide, NeedsNoFlagsForTheOtherSide) {
  write("k.ptx", kernel("mov.b32 %y, 7;"));
  const Finished finished =
      gpuReduce({"run", "k.ptx", "--side", "good", "--good-run", "interpreter", "--block", "1",
                 "--arg", "zeros:4", "--arg", "zeros:4", "-o", "out"});
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  EXPECT_EQ(read("out/arg1.bin"), std::string("\7\0\0\0", 4));
}

}  // namespace
}  // namespace gpu_reduce
