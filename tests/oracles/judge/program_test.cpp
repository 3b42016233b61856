#include <gmock/gmock.h>

#include "oracles/judge/judge.h"
#include "reducer/case_reader.h"
#include "support/error.h"
#include "tests/oracles/judged.h"

namespace gpu_reduce {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// The sides differ in the value of SIDE: 0 for the good one and 1 for the bad.
Case program(const std::string& name, const std::string& text,
             const std::string& compiler = "gcc") {
  return programOf(name, text, compiler + " -DSIDE=0", compiler + " -DSIDE=1");
}

/// The body is line 4.
Case inMain(const std::string& body) {
  return program("a.c", "#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char** v) {\n" +
                            body + "\n}\n");
}

std::string ruleOf(const Case& original) {
  const Judgement judgement = judged(original);
  return fmt::format("{}@{}", judgement.rule, judgement.line);
}

TEST(ProgramJudge, ComparesOutputErrorsAndStatus) {
  for (const char* body : {R"(printf("%d", SIDE);)", R"(fprintf(stderr, "%d", SIDE);)",
                           "return SIDE;", "if (SIDE) abort();"}) {
    const Judgement judgement = judged(inMain(body));
    EXPECT_EQ(judgement.verdict, Verdict::Mismatch) << body;
    EXPECT_EQ(judgement.wrong, Wrong::Unknown) << "the sides are different programs";
    EXPECT_EQ(judgement.validity, Validity::Sanitized) << body;
  }
}

TEST(ProgramJudge, TakesTimesForNoise) {
  const Judgement judgement = judged(program("a.c", R"(#include <stdio.h>
#include <time.h>
int main(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  printf("took %ld ns\n", now.tv_nsec);
})"));
  EXPECT_EQ(judgement.verdict, Verdict::Agree);
  EXPECT_THAT(judgement.notes, Contains(says("\"took# ns\" change from run to run")));
}

TEST(ProgramJudge, RunsAFlakyProgramThirtyTimes) {
  const TemporaryFolder folder;
  const Judgement judgement = judged(inMain(fmt::format(R"(if (!SIDE) return 0;
FILE* runs = fopen("{}", "a"); fputc('.', runs); return ftell(runs) % 10 == 0;)",
                                                        (folder / "runs").native())));
  EXPECT_EQ(judgement.verdict, Verdict::Mismatch);
  EXPECT_THAT(judgement.rate, testing::FieldsAre(3, 30));
}

TEST(ProgramJudge, FindsTheProgramAtFault) {
  EXPECT_EQ(ruleOf(inMain("n += 2147483647;")), "signed-overflow@4");
  EXPECT_EQ(ruleOf(inMain("n = n * 1e30;")), "float-to-integer@4");
  EXPECT_EQ(ruleOf(inMain("char* p = calloc(n, 1); return p[n];")), "out-of-bounds@4");
  EXPECT_EQ(ruleOf(inMain(R"(int x; if (n > 1) x = 1; printf("%d", x);)")), "uninitialised@0");
  EXPECT_EQ(ruleOf(inMain(R"(int* p = malloc(4 * n); printf("%d", p[n - 1]);)")),
            "uninitialised@0");
}

TEST(ProgramJudge, ChecksFortran) {
  if (findProgram("gfortran").empty())
    GTEST_SKIP() << "needs gfortran";
  const std::string text =
      "integer :: a(2) = 0\ni = command_argument_count() + 3\nprint *, a(i)\nend\n";
  EXPECT_EQ(ruleOf(program("a.F90", text, "gfortran")), "out-of-bounds@3");
  EXPECT_EQ(ruleOf(program("a.F90", "i = 40\nprint *, ishft(1, i)\nend\n", "gfortran")), "shift@2");
}

TEST(ProgramJudge, KnowsThatAnIntentOutDummyHasNoValueOnEntry) {
  if (findProgram("gfortran").empty())
    GTEST_SKIP() << "needs gfortran";
  const auto with = [](const std::string& name, std::string_view statement) {
    return program(name,
                   fmt::format(R"(      real :: a(2) = 1, c(1)
      logical done
      call set(a, c, done)
      print *, a + SIDE
      contains
      pure subroutine set(a, c, done, spare)
      real, intent(out) :: a(:), c(*)
      real, intent(out), optional :: spare
      logical, intent(out) :: done ! the last
      {}
      end subroutine
      end
)",
                               statement),
                   "gfortran");
  };
  for (const char* name : {"a.F90", "a.F"}) {
    Judge judge(with(name, "a = 2"));
    EXPECT_EQ(judge.judge({}).validity, Validity::Sanitized);
    EXPECT_TRUE(judge.test(with(name, "a = 3"), {}));
    EXPECT_FALSE(judge.test(with(name, "a(1) = 2"), {}));
    EXPECT_FALSE(judge.test(with(name, "a = merge(1, 2, done)"), {}));
  }
  EXPECT_THAT(judged(with("a.F90", "a(1) = 2")).notes, Contains(says("doubt (intent-out)")));
  EXPECT_EQ(ruleOf(with("a.F90", "a(3) = 2")), "out-of-bounds@10");
}

TEST(ProgramJudge, KeepsCandidatesOnTheBug) {
  Judge judge(inMain(R"(if (SIDE) puts("FAIL"), exit(1);)"));
  ASSERT_EQ(judge.judge({}).verdict, Verdict::Mismatch);
  EXPECT_TRUE(judge.test(inMain(R"(if (SIDE) puts("FAIL");)"), {}));
  for (const char* body : {R"(if (!SIDE) puts("FAIL");)", "return 1 + SIDE;", "if (SIDE) abort();",
                           R"(printf("%p %d", &n, SIDE);)", R"(printf("%d %d", SIDE);)",
                           R"(int* p = malloc(4 * n); printf("%d", p[n - 1] ^ SIDE);)"})
    EXPECT_FALSE(judge.test(inMain(body), {})) << body;
}

TEST(ProgramJudge, TellsARuntimesErrorsFromWrongResultsAndFromEachOther) {
  const auto failing = [](const std::string& words) {
    return inMain(fmt::format(R"(if (SIDE) fputs("libgomp: {}\n", stderr), exit(1);)", words));
  };
  const Case wrong = inMain(R"(printf("%d", SIDE);)");
  Judge ofResults(wrong), ofError(failing("unmapped 0x10"));
  ofResults.judge({});
  ofError.judge({});
  EXPECT_FALSE(ofResults.test(failing("unmapped 0x10"), {}));
  EXPECT_FALSE(ofResults.test(inMain("return SIDE;"), {}));
  EXPECT_TRUE(ofError.test(failing("unmapped 0xff"), {}));
  EXPECT_FALSE(ofError.test(failing("illegal address"), {}));
  EXPECT_FALSE(ofError.test(wrong, {}));
}

TEST(ProgramJudge, NeverLetsASideOnTheGpuStayOnTheHost) {
  Case original = inMain("");
  auto setup = std::make_shared<gpu_reduce::Setup>(*original.setup);
  setup->bad.run = Device::Gpu;
  original.setup = setup;
  EXPECT_THAT([&] { judged(original); }, testing::ThrowsMessage<Error>(HasSubstr("GPU")));
}

TEST(ProgramJudge, InterpretsTheKernelsOfACudaProgram) {
  if (findProgram("nvcc").empty())
    GTEST_SKIP() << "needs nvcc";
  const Case original = takeIn(readCase({{"corpus/programs/shared-reload"}}), JudgeOptions(), {});
  Judge judge(original);
  const Judgement judgement = judge.judge({});
  EXPECT_EQ(judgement.verdict, Verdict::Mismatch);
  EXPECT_EQ(judgement.validity, Validity::Interpreted);
  EXPECT_EQ(judgement.wrong, Wrong::Bad);
  judge.takeShortCuts(original, {});
  const std::string text(original.sources[0].text.view());
  EXPECT_TRUE(judge.trace(original, {}).sites.contains(text.find("const int slot =")));

  const auto ruleWith = [&](const std::string& from, const std::string& to) {
    Case changed = original;
    changed.sources[0].text = Blob(std::string(text).replace(text.find(from), from.size(), to));
    EXPECT_FALSE(judge.test(changed, {})) << to;
    return ruleOf(changed);
  };
  EXPECT_EQ(ruleWith("slots[id] = mine[0]", "if (id == 0) slots[id] = mine[0]"),
            "uninitialised@26");
  EXPECT_EQ(ruleWith("cudaMemset(out, 0, sizeof host);", ""), "uninitialised@0");
  EXPECT_EQ(ruleWith("* 31 + value", "* 31 + *out"), "bad-pointer@47");
}

}  // namespace
}  // namespace gpu_reduce
