#include <gmock/gmock.h>
#include <re2/re2.h>

#include "oracles/judge/judge.h"
#include "oracles/validity/offload/guard.h"
#include "oracles/validity/offload/serial.h"
#include "reducer/case_reader.h"
#include "reducer/case_writer.h"
#include "support/command_line.h"
#include "support/temporary_folder.h"
#include "tests/oracles/judged.h"

namespace gpu_reduce::offload {
namespace {

using testing::Contains;
using testing::IsEmpty;

const fs::path kCorpus = "corpus/openacc-bugs";

/// The bad side has the macro BAD.
Case program(const std::string& name, const std::string& text) {
  const std::string compiler = name.ends_with(".c") ? "gcc" : "gfortran -cpp";
  const std::string line = compiler + " -fopenacc -foffload=disable";
  return programOf(name, text, line, line + " -DBAD");
}

class OpenAcc : public testing::Test {
  void SetUp() override {
    if (findProgram("gfortran").empty())
      GTEST_SKIP() << "needs gfortran";
  }
};

class OpenAccBugs : public OpenAcc, public testing::WithParamInterface<std::string> {};

TEST_P(OpenAccBugs, AreFoundWhereTheirCommentsSay) {
  const std::string text = readFile(kCorpus / "buggy" / GetParam());
  std::string before, kind, rule;
  ASSERT_TRUE(
      RE2::PartialMatch(text, R"((?s)(.*) (undefined|doubt): (\S+))", &before, &kind, &rule));
  const uint32_t line = 1 + std::ranges::count(before, '\n');

  const Judgement judgement = judged(program(GetParam(), text));
  if (kind == "undefined") {
    EXPECT_EQ(judgement.rule, rule) << judgement.message << testing::PrintToString(judgement.notes);
    EXPECT_EQ(judgement.line, line) << judgement.message;
  } else {
    EXPECT_EQ(judgement.validity, Validity::Unchecked) << judgement.message;
    EXPECT_THAT(judgement.notes, Contains(says(fmt::format(":{}: doubt ({})", line, rule))));
  }
}

TEST_P(OpenAccBugs, HaveTwinsBeyondDoubt) {
  const Judgement judgement =
      judged(program(GetParam(), readFile(kCorpus / "corrected" / GetParam())));
  EXPECT_EQ(judgement.verdict, Verdict::Agree) << judgement.message;
  EXPECT_THAT(judgement.notes, IsEmpty());
}

std::vector<std::string> bugs() {
  std::vector<std::string> names;
  for (const fs::path& path : fs::directory_iterator(kCorpus / "buggy"))
    names.push_back(path.filename());
  std::ranges::sort(names);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Corpus, OpenAccBugs, testing::ValuesIn(bugs()), [](const auto& info) {
  std::string name = info.param;
  RE2::GlobalReplace(&name, "[-.]", "_");
  return name;
});

TEST_F(OpenAcc, TheChecksRunWhatAProgramKeepsForADevice) {
  const Judgement judgement = judged(program("a.f90", R"(use openacc
integer :: a(9), i, devices
a = 1
devices = acc_get_num_devices(acc_device_nvidia)
if (devices == 0) stop
call acc_set_device_num(mod(3, devices), acc_device_nvidia)
!$acc parallel loop copy(a)
do i = 2, 9
  a(i) = a(i - 1) + 1
end do
print *, a
end
)"));
  EXPECT_EQ(judgement.rule, "loop-dependence") << judgement.message;
}

/// Its bad side prints one more.
Case miscompiled(const std::string& clauses, const std::string& body) {
  return program("a.f90", fmt::format(R"(integer :: a(9), i, t
a = 1
!$acc parallel loop {}
do i = 2, 9
{}
end do
#ifdef BAD
a(9) = a(9) + 1
#endif
print *, a
end
)",
                                      clauses, body));
}

TEST_F(OpenAcc, CandidatesPassTheGuardsThatTheOriginalPasses) {
  const std::string body = "t = i; a(i) = t";
  Judge judge(miscompiled("copy(a) private(t)", body));
  const Judgement judgement = judge.judge({});
  ASSERT_EQ(judgement.verdict, Verdict::Mismatch);
  EXPECT_EQ(judgement.validity, Validity::Sanitized);

  EXPECT_TRUE(judge.test(miscompiled("private(t)", body), {}));
  EXPECT_TRUE(judge.confirm(miscompiled("private(t)", body), {}));
  EXPECT_FALSE(judge.test(miscompiled("copy(a)", body), {}));
  EXPECT_FALSE(judge.test(miscompiled("copyout(a)", "a(i) = i"), {}));
  EXPECT_FALSE(judge.test(miscompiled("", "a(i) = a(i - 1) + 1"), {}));
  EXPECT_FALSE(judge.test(miscompiled("", "a(i) = i * 1e30"), {}));
  EXPECT_FALSE(judge.test(miscompiled("vector num_gangs(2)", "a(i) = a(i) + 1"), {}));
}

TEST_F(OpenAcc, CandidatesDoNotDependOnHowIterationsAreDealtOut) {
  Judge judge(miscompiled("private(t)", "t = i; a(i) = t"));
  ASSERT_EQ(judge.judge({}).verdict, Verdict::Mismatch);
  const auto reducing = [](const std::string& start, const std::string& update) {
    Case reduction = miscompiled("reduction(max:t)", update);
    reduction.sources[0].text = Blob(substitute(
        substitute(std::string(reduction.sources[0].text.view()), "a = 1", "a = 1; " + start),
        "*, a", "*, a, t"));
    return reduction;
  };
  EXPECT_TRUE(judge.test(reducing("t = 0", "t = max(i, t)"), {}));
  EXPECT_FALSE(judge.test(reducing("", "t = max(i, t)"), {}));
  EXPECT_FALSE(judge.test(reducing("t = 0", "t = i"), {}));
  EXPECT_FALSE(judge.test(reducing("t = 0", "t = 7"), {}));
  EXPECT_FALSE(judge.test(miscompiled("private(t)", "if (i == 2) t = i; a(i) = t"), {}));
  EXPECT_FALSE(judge.test(miscompiled("", "print *, i"), {}));
}

TEST_F(OpenAcc, AScalarTemporaryIsAtFaultOnlyIfPrivateFixesTheMismatch) {
  const Case original = miscompiled("", "t = i; a(i) = t");
  EXPECT_EQ(judged(original).validity, Validity::Sanitized);

  const TemporaryFolder folder;
  writeFile(folder / "fc", R"(#!/bin/sh
grep -q 'private(t)' "$1" || bad=-DBAD
exec gfortran -cpp -fopenacc -foffload=disable $bad "$1" -o "$2"
)",
            /*executable=*/true);
  const Source& source = original.sources[0];
  EXPECT_EQ(
      judged(programOf(source.path, std::string(source.text.view()),
                       original.setup->good.compile[0], (folder / "fc").native() + " {in} {out}"))
          .rule,
      "missing-private");
}

TEST_F(OpenAcc, TakesPointerVariablesAndAtomicsAsCompilersDo) {
  const Judgement judgement = judged(program("a.c", R"(#include <stdlib.h>
int main(void) {
  int *a = calloc(8, sizeof *a), next = 0;
#pragma acc enter data copyin(a[0:8])
#pragma acc kernels default(present)
  for (int i = 0; i < 8; ++i) a[i] = i;
#pragma acc parallel loop copy(next)
  for (int i = 0; i < 8; ++i) {
#pragma acc atomic capture
    a[(int)(i * 1.0)] = next++;
  }
#pragma acc parallel loop
  for (int i = 0; i < 8; ++i) {
#pragma acc atomic
    a[(int)(i * 0.5)] = 2 + a[(int)(i * 0.5)];
  }
  return next - 8;
})"));
  EXPECT_EQ(judgement.verdict, Verdict::Agree) << judgement.message;
  EXPECT_THAT(judgement.notes, IsEmpty());
}

TEST_F(OpenAcc, AResultLosesTheDoubtsOfWhatWasCutAway) {
  Judge judge(miscompiled("", "a(i) = i; a(1) = 0"));
  ASSERT_EQ(judge.judge({}).validity, Validity::Unchecked);
  ASSERT_TRUE(judge.confirm(miscompiled("", "a(i) = i"), {}));
  EXPECT_EQ(judge.latest().validity, Validity::Sanitized);
  EXPECT_THAT(
      judge.latest().notes,
      testing::Not(testing::Contains(testing::Field(&Note::text, testing::HasSubstr("private")))));
}

TEST_F(OpenAcc, DoubtsADependenceInARoutineThatRunsOnTheHost) {
  const auto notesOn = [](std::string_view target) {
    return judged(program("a.f90", fmt::format(R"(integer :: a(4) = 0
call fill(a)
print *, a
contains
subroutine fill(a)
!$acc routine vector
integer :: a(4), i
!$acc loop vector
do i = 1, 4
{} = 1
end do
end subroutine
end
)",
                                               target)))
        .notes;
  };
  EXPECT_THAT(notesOn("a(i)"), IsEmpty());
  EXPECT_THAT(notesOn("a(1)"), Contains(says("a.f90:10: doubt (dependence-on-host)")));
}

TEST_F(OpenAcc, UpdatesADeclaredVariableAsTheDirectiveSays) {
  const auto ruleWith = [](std::string_view clauses) {
    return judged(program("a.c", fmt::format(R"(#include <stdio.h>
int count;
#pragma acc declare create(count)
#pragma acc routine seq
void bump(void) {{ count++; }}
int main(void) {{
#pragma acc serial
  bump();
  {{
#pragma acc update {}
  }}
  printf("%d\n", count);
}})",
                                             clauses)))
        .rule;
  };
  EXPECT_EQ(ruleWith("self(count) if(2)"), "");
  EXPECT_EQ(ruleWith("self(count) if(0)"), "missing-copyout");
  EXPECT_EQ(ruleWith("self(count) async(1)"), "missing-wait");
}

TEST_F(OpenAcc, FollowsADeclaredAllocatable) {
  const std::string text = R"(module m
real, allocatable :: h(:)
!$acc declare create(h)
end module
use m
allocate(h(4), source=1.)
!$acc update device(h)
!$acc kernels
h = h + 1
!$acc end kernels
!$acc update self(h)
print *, h
end
)";
  const Judgement judgement = judged(program("a.f90", text));
  EXPECT_EQ(judgement.verdict, Verdict::Agree) << judgement.message;
  EXPECT_THAT(judgement.notes, IsEmpty());
  EXPECT_EQ(judged(program("a.f90", substitute(text, "!$acc update self(h)\n", ""))).verdict,
            Verdict::Undefined);
}

TEST_F(OpenAcc, DoubtsOutputFromARoutineOnTheDevice) {
  const Judgement judgement = judged(program("a.c", R"(#include <stdio.h>
void show(int i) { printf("%d\n", i); }
int main(void) {
#pragma acc parallel loop
  for (int i = 0; i < 4; i++)
    show(i);
#ifdef BAD
  return 1;
#endif
})"));
  EXPECT_EQ(judgement.goodOutput, "0\n1\n2\n3\n");
  EXPECT_THAT(judgement.notes, Contains(says("a.c:2: doubt (order-of-output)")));
}

TEST_F(OpenAcc, DoubtsALocalThatGangsFillBetweenThem) {
  const auto notesOn = [](std::string_view level, std::string_view first) {
    return judged(program("a.c", fmt::format(R"(int main(void) {{
  int t[2];
#pragma acc parallel
  {{
    int flux[2];
#pragma acc loop {}
    for (int k = 0; k < 2; k++) flux[k] = 1;
#pragma acc loop gang
    for (int k = 0; k < 2; k++) {{ {} t[k] = flux[1]; }}
  }}
  return t[0];
}})",
                                             level, first)))
        .notes;
  };
  EXPECT_THAT(notesOn("", ""), Contains(says("a.c:9: doubt (private-to-gangs)")));
  EXPECT_THAT(notesOn("vector", ""), IsEmpty());
  EXPECT_THAT(notesOn("gang", "flux[1] = 2;"), IsEmpty());
}

TEST_F(OpenAcc, FollowsGangsIntoARoutine) {
  const auto notesOn = [](std::string_view level, std::string_view array) {
    return judged(program("a.f90", fmt::format(R"(module m
contains
subroutine smooth(a, b)
  !$acc routine gang
  real :: a(4), b(4), flux(4)
  !$acc loop {0}
  do i = 1, 4
    {1}(i) = i
  end do
  !$acc loop gang
  do i = 1, 4
    b(i) = {1}(5 - i)
  end do
end
end
use m
real :: a(4) = 0, b(4)
!$acc parallel copy(a) copyout(b)
call smooth(a, b)
!$acc end parallel
print *, b
end
)",
                                               level, array)))
        .notes;
  };
  EXPECT_THAT(notesOn("gang", "flux"), Contains(says("a.f90:12: doubt (private-to-gangs)")));
  EXPECT_THAT(notesOn("", "a"), Contains(says("a.f90:12: doubt (race-of-gangs)")));
  EXPECT_THAT(notesOn("vector", "flux"), IsEmpty());
}

TEST_F(OpenAcc, AtomicUpdatesAreSafeOnlyAmongThemselves) {
  const auto notesOn = [](std::string_view loop, std::string_view inside, std::string_view after) {
    return judged(program("a.c", fmt::format(R"(int main(void) {{
  float sum[1] = {{0}}, seen[4] = {{0}};
#pragma acc parallel num_gangs(2) copy(sum, seen)
  {{
{}
    for (int k = 0; k < 4; k++) {{
#pragma acc atomic update
      sum[0] += k;
      {};
    }}
    {};
  }}
  return sum[0] + seen[3];
}})",
                                             loop, inside, after)))
        .notes;
  };
  const auto doubts = [](const std::string& what) { return Contains(says(what)); };
  constexpr std::string_view kLoop = "#pragma acc loop gang";
  EXPECT_THAT(notesOn(kLoop, "seen[k] = k", ""), IsEmpty());
  EXPECT_THAT(notesOn(kLoop, "if (k == 3) seen[k] = sum[0]", ""),
              doubts("9: doubt (missing-atomic)"));
  EXPECT_THAT(notesOn(kLoop, "if (k == 0) sum[0] = 1", ""), doubts("doubt (missing-atomic)"));
  EXPECT_THAT(notesOn(kLoop, "", "seen[3] = sum[0]"), doubts("11: doubt (race-of-gangs)"));
  EXPECT_THAT(notesOn("", "", ""), doubts("doubt (race-of-gangs)"));
}

TEST_F(OpenAcc, AnAddressInTheOutputIsNotTakenForUnsetMemory) {
  const Judgement judgement =
      judged(program("a.f90", "real, allocatable :: a(:)\nallocate(a(9))\nprint *, loc(a)\nend\n"));
  EXPECT_EQ(judgement.verdict, Verdict::Agree) << judgement.message;
}

TEST_F(OpenAcc, AReorderedReductionIsADoubt) {
  const Judgement judgement = judged(program("a.c", R"(#include <stdio.h>
int main(void) {
  float sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 1; i < 9999; i++)
#ifdef BAD
    sum += 1.f / (9999 - i);
#else
    sum += 1.f / i;
#endif
  printf("%.7f\n", sum);
})"));
  EXPECT_EQ(judgement.verdict, Verdict::Mismatch);
  EXPECT_EQ(judgement.validity, Validity::Unchecked);
  EXPECT_THAT(judgement.notes, Contains(says("rounding may explain")));
}

TEST_F(OpenAcc, VectorLocalIsValid) {
  Case report = program("physics.f90", readFile("corpus/reports/acc-vector-local/physics.f90"));
  report.sources.push_back(
      {"ocean.F90", Blob(readFile("corpus/reports/acc-vector-local/ocean.F90"))});
  const Judgement judgement = judged(report);
  EXPECT_EQ(judgement.verdict, Verdict::Agree) << judgement.message;
  EXPECT_THAT(judgement.notes, IsEmpty());
}

TEST_F(OpenAcc, AProgramHasItsOwnBuildAndInputs) {
  if (findProgram("make").empty())
    GTEST_SKIP() << "needs make";
  const TemporaryFolder given, written;
  writeFile(given / "case.toml", R"(sources = ["a.f90"]
program = { args = ["x", "y"], stdin = "input", files = ["data/grid", "Makefile"] }
good = { compile = "make", executable = "model" }
bad = { compile = "make FLAGS=-fdefault-integer-8", executable = "model" }
)");
  writeFile(given / "Makefile", "model: a.f90\n\tgfortran $(FLAGS) $< -o $@\n");
  writeFile(given / "a.f90", R"(open(9, file='data/grid'); read(9, *) i; read *, j
print '(4i3)', i, j, command_argument_count(), kind(i)
end)");
  writeFile(given / "data/grid", "11\n");
  writeFile(given / "input", "12\n");
  writeFiles(written.path(), filesOf(readCase({{given.path()}})));
  fs::remove_all(given / "data");

  const Judgement judgement = judged(takeIn(readCase({{written.path()}}), JudgeOptions(), {}));
  EXPECT_EQ(judgement.goodOutput, " 11 12  2  4\n");
  EXPECT_EQ(judgement.badOutput, " 11 12  2  8\n");
}

std::string serialised(const std::string& text) {
  return std::string(withDirectives({"a.f90", Blob(text)}, serialise).view());
}

TEST(Serialised, KeepsDataAndKernels) {
  EXPECT_EQ(serialised("!$acc routine vector\n"
                       "!$acc parallel loop gang vector_length(32) copy(a)\n"
                       "!$acc end parallel loop\n"
                       "!$acc kernels num_gangs(2)\n"
                       "!$acc loop independent private(t)\n"),
            "!$acc routine seq\n"
            "!$acc serial loop copy(a) seq\n"
            "!$acc end serial loop\n"
            "!$acc kernels\n"
            "!$acc loop private(t) seq\n");
}

TEST(FortranNumbers, AreComparedByValue) {
  const OutputComparison exact({.anyFormat = true});
  EXPECT_TRUE(exact.sameText("1.0D+00 1.0-100 NaN +Infinity ****", " 1. 1E-100 -nan Inf ******  "));
  EXPECT_FALSE(exact.sameText("1.0-100", "1.0-101"));
  EXPECT_FALSE(exact.sameText("NaN", "1.0"));
  EXPECT_FALSE(exact.sameText("9007199254740992", "9007199254740993"));
  const OutputComparison tolerant({.tolerance = {.relative = 1e-3}});
  EXPECT_TRUE(tolerant.sameText("0.99999-100 NaN", "0.10000D-99 NaN"));
  EXPECT_FALSE(tolerant.sameText("****", "99.9"));
}

}  // namespace
}  // namespace gpu_reduce::offload
