// Programs whose sides are Clang's, with its sanitizers and its OpenMP device on the host.
#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kProgram = R"(#include <stdio.h>
static int scale(int x) { return x * 3 + 1; }
int main(void) {
  int a[64], b[64], sum = 0;
  for (int i = 0; i < 64; ++i) { a[i] = i; b[i] = 0; }
#pragma omp target teams distribute parallel for map(to: a) map(from: b)
  for (int i = 0; i < 64; ++i) b[i] = scale(a[i]) << 2;
#pragma omp target teams distribute parallel for reduction(+: sum) map(tofrom: sum)
  for (int i = 0; i < 64; ++i) sum += b[i];
  printf("%d\n", sum);
}
)";

class ClangOnTheHost : public CommandTest {
 protected:
  void writeProgram(const std::string& text, const std::string& good,
                    const std::string& bad) const {
    write("case/p.c", text);
    write("case/case.toml",
          fmt::format("sources = [\"p.c\"]\ngood.compile = '{}'\nbad.compile = '{}'\n", good, bad));
  }

  const std::string offloading =
      "clang-22 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -Wl,-rpath,/usr/lib/llvm-22/lib";
};

TEST_F(ClangOnTheHost, ACorrectProgramIsSanitizedWhateverTheRelease) {
  NEEDS("clang-22");
  NEEDS("clang-14");
  for (const std::string clang : {"clang-22", "clang-14"}) {
    writeProgram(kProgram, clang + " -O0", clang + " -O2");
    const nlohmann::json verdict = check("case");
    EXPECT_EQ(verdict["verdict"], "agree") << verdict;
    EXPECT_EQ(verdict["validity"], "sanitized") << verdict;
  }
}

TEST_F(ClangOnTheHost, NoArrayShrinksToNothing) {
  NEEDS("clang-22");
  write("case/cc", "#!/bin/sh\nsed 's/]++/]--/' \"$1\" | gcc -w -x c - -o \"$2\"\n",
        /*executable=*/true);
  writeProgram("int main(void) { int b[4] = {}; b[0]++; return b[0] < 0; }", "clang-22",
               "{case}/cc {in} {out}");
  EXPECT_EQ(reduce()["validity"], "sanitized");
  EXPECT_THAT(read("out/p.c"), Not(testing::ContainsRegex(R"(int b\[(0]|] = \{}))")));
}

TEST_F(ClangOnTheHost, FlagsForTheDeviceLeaveTheChecksOn) {
  NEEDS("clang-linker-wrapper-22");
  writeProgram(kProgram, offloading + " -Wthread-safety -fcolor-diagnostics", offloading + " -O2");
  EXPECT_EQ(check("case")["validity"], "sanitized");
  writeProgram(substitute(kProgram, " reduction(+: sum)", ""), offloading + " -O0",
               offloading + " -O2");
  EXPECT_EQ(check("case")["rule"], "missing-reduction");
}

TEST_F(ClangOnTheHost, AProgramMayCountOnADeviceAndAllocateThere) {
  NEEDS("clang-linker-wrapper-22");
  writeProgram(R"(#include <omp.h>
int main(int count, char** words) {
  int device = (count - 1) % omp_get_num_devices(), result = 1;
  int* cell = omp_target_alloc(sizeof(int), device);
#pragma omp target is_device_ptr(cell) map(from: result) device(device)
  result = *cell = 0;
  omp_target_free(cell, device);
  return result;
})",
               offloading + " -O0", offloading + " -O2");
  const nlohmann::json verdict = check("case");
  EXPECT_EQ(verdict["verdict"], "agree") << verdict;
  EXPECT_EQ(verdict["validity"], "sanitized") << verdict;
}

TEST_F(ClangOnTheHost, AnOffloadedProgramIsReduced) {
  NEEDS("clang-linker-wrapper-22");
  write("case/cc",
        fmt::format("#!/bin/sh\nsed 's/<</>>/' \"$1\" >\"$2.c\" && {} \"$2.c\" -o \"$2\"\n",
                    offloading),
        /*executable=*/true);
  writeProgram(kProgram, offloading, "{case}/cc {in} {out}");
  EXPECT_EQ(reduce()["validity"], "sanitized");
  EXPECT_THAT(read("out/p.c"), AllOf(HasSubstr("<<"), Not(HasSubstr("scale"))));
}

}  // namespace
}  // namespace gpu_reduce
