// Programs with directives, which are narrowed to the region that goes wrong.
#include <csignal>

#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Region : public CommandTest {
 protected:
  /// `step` with each number in turn: enough code for narrowing to be worth it.
  static std::string repeated(std::string_view step) {
    std::string text;
    for (int number = 1; number <= 20; ++number)
      text += fmt::format(fmt::runtime(step), number);
    return text;
  }

  void writeProgram(const std::string& name, const std::string& text,
                    std::string_view compiler) const {
    write("case/" + name, text);
    write("case/last-trip", readFile("corpus/faulty/last-trip"), /*executable=*/true);
    write("case/case.toml",
          fmt::format("sources = ['{0}']\n"
                      "good = {{ compile = '{1} -foffload=disable', run = 'host' }}\n"
                      "bad = {{ compile = '{{case}}/last-trip {1} -foffload=disable {{in}} -o "
                      "{{out}}', run = 'host' }}\n",
                      name, compiler));
  }

  void writeModel() const {
    writeProgram("model.f90",
                 R"(module fields
  implicit none
  type grid_t
    real, allocatable :: heat(:, :), unused(:)
  end type
  type(grid_t) :: grid
end module
program model
  use fields
  implicit none
  real :: a(6, 6)
  integer :: i, j
  allocate(grid%heat(6, 6), source=2.)
  a = 1
)" +
                     repeated("  !$acc parallel loop copy(a)\n  do i = 1, 6\n    a(i, 1) = a(i, 1) "
                              "+ {}\n  end do\n") +
                     R"(  !$acc parallel loop collapse(2) copy(a) copyin(grid%heat)
  do j = 1, 6
    do i = 1, 6
      a(i, j) = a(i, j) * grid%heat(i, j)
    end do
  end do
  print *, sum(a)
end program
)",
                 "gfortran -fopenacc");
  }

  void expectARegion(const std::string& name, size_t mostLines) const {
    const Finished finished = gpuReduce({"reduce", "case", "-o", "out"});
    ASSERT_EQ(finished.exit.code, 0) << finished.errors;
    EXPECT_THAT(finished.errors, HasSubstr("is the first whose results differ"));
    const std::string result = read("out/" + name);
    EXPECT_THAT(result, HasSubstr("collapse"));
    EXPECT_LE(std::ranges::count(result, '\n'), mostLines) << result;
    Command mended = command({"check", "out"});
    mended.environment["MENDED"] = "1";
    EXPECT_THAT(runToEnd(mended, Seconds(900)).output, HasSubstr("agree"));
  }
};

TEST_F(Region, OfFortranTakesTheComponentsThatItReads) {
  NEEDS("gfortran");
  writeModel();
  expectARegion("model.f90", 20);
}

TEST_F(Region, OfOpenMpInCTakesWhatItsPointersPointTo) {
  writeProgram("model.c",
               R"(#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 6, sum = 0, *a = calloc(n * n, sizeof *a);
)" +
                   repeated("#pragma omp target teams distribute map(tofrom: a[0:n])\n  for (int i "
                            "= 0; i < n; i++)\n    a[i] += {};\n") +
                   R"(#pragma omp target teams distribute collapse(2) map(tofrom: a[0:n * n])
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[j * n + i] += j;
  for (int i = 0; i < n * n; i++)
    sum += a[i];
  printf("%d\n", sum);
  free(a);
}
)",
               "gcc -fopenmp");
  expectARegion("model.c", 20);
}

TEST_F(Region, IsReportedThoughTheSearchForAPatchIsInterrupted) {
  NEEDS("gfortran");
  writeModel();
  reduce();
  const std::string stallOnRewrite = fmt::format(
      "grep -qs unused -- *.f90 && ! grep -q collapse -- *.f90 && touch '{}' && sleep 100",
      (folder / "stalled").native());
  write("case/last-trip", substitute(read("case/last-trip"), "set -eu", stallOnRewrite),
        /*executable=*/true);
  const auto child =
      startUntilStalled(command({"report", "out", "--original", "case", "-o", "report"}));
  child->kill(SIGINT);
  ASSERT_TRUE(child->ended(Seconds(60)));
  EXPECT_EQ(child->finish().code, 130);
  EXPECT_THAT(read("report/report.md"), HasSubstr("miscompiles collapse on acc"));
  EXPECT_FALSE(fs::exists(folder / "report.workaround"));
}

TEST_F(Region, IsNamedAndPatchedInTheFileAsItWasSaved) {
  NEEDS("gfortran");
  NEEDS("patch");
  writeModel();
  write("case/model.f90", substitute(read("case/model.f90"), "\n", "\r\n"));
  reduce({"--report"});
  EXPECT_THAT(read("out/report.md"), HasSubstr("miscompiles collapse on acc"));
  EXPECT_THAT(read("out.workaround/workaround.patch"), HasSubstr("model.f90:95"));
  EXPECT_THAT(allIn("out"), Not(HasSubstr("unused")));
  EXPECT_TRUE(
      runToEnd({{"patch", "-p1", "-i", "../out.workaround/workaround.patch"}, folder / "case"},
               Seconds(60))
          .succeeded());
  EXPECT_EQ(check("case")["verdict"], "agree");
}

TEST_F(Region, RunsGccsPtxWithoutAGpuRatherThanOnTheHost) {
  NEEDS("x86_64-linux-gnu-accel-nvptx-none-gcc-12");
  fs::copy("corpus/reports/acc-vector-local", folder / "case");
  write("case/case.toml", substitute(read("case/case.toml"), "run = \"gpu\"", ""));
  const nlohmann::json verdict = check("case");
  EXPECT_EQ(verdict["verdict"], "mismatch") << verdict;
  EXPECT_EQ(verdict["wrong"], "bad");
}

TEST_F(Region, AProgramRunsUnderItsLauncher) {
  write("launch", "#!/bin/sh\nRANKS=2 exec \"$@\"\n", /*executable=*/true);
  write("p.c",
        "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { printf(\"%d\\n\", "
        "getenv(\"RANKS\") ? N : 0); }\n");
  Words words{"check", "p.c", "--good", "gcc -DN=1", "--bad", "gcc -DN=2"};
  EXPECT_THAT(gpuReduce(words).output, HasSubstr("agree"));
  words.insert(words.end(), {"--program-launcher", folder / "launch"});
  EXPECT_THAT(gpuReduce(words).output, HasSubstr("mismatch"));
}

}  // namespace
}  // namespace gpu_reduce
