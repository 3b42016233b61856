#include "oracles/toolchain/descent.h"

#include <gmock/gmock.h>

#include "oracles/toolchain/compiler.h"
#include "oracles/toolchain/intake.h"
#include "reducer/case_reader.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

Case taken(const fs::path& folder) {
  return takeIn(readCase({{folder}}), [] { return 0; }, {});
}

Case nvccCase(const std::string& text) {
  Case candidate = taken("corpus/nvcc/100-800035");
  candidate.sources[0].text = Blob(text);
  return candidate;
}

TEST(ShortCuts, GiveTheSameCubinWithOrWithoutTheMathsLibrary) {
  if (findProgram("nvcc").empty())
    GTEST_SKIP() << "needs nvcc";
  for (const char* value : {"__vmins2(p[1], p[2])", "sqrtf(p[1])"}) {
    const Case candidate = nvccCase(fmt::format("__global__ void k(int* p) {{ *p = {}; }}", value));
    const Side& side = candidate.setup->good;
    const Build cheap = Compiler().build(candidate, side, {.shortCuts = true}, {});
    ASSERT_FALSE(cheap.failure) << cheap.failure->details;
    EXPECT_TRUE(cheap.ptx);
    EXPECT_EQ(cheap.image, Compiler().build(candidate, side, {}, {}).image);
  }
}

TEST(Descent, SplitsNvccAtItsPtx) {
  if (findProgram("nvcc").empty())
    GTEST_SKIP() << "needs nvcc";
  const std::vector<Case> cases = descents(nvccCase("__global__ void k() {}"), Format::Ptx, {});
  ASSERT_EQ(cases.size(), 1);
  EXPECT_EQ(cases[0].sources[0].path, "k.ptx");
  // It is the ptxas beside nvcc, which has a path unless it is also the first on the PATH.
  EXPECT_THAT(cases[0].setup->good.compile, ElementsAre(EndsWith("ptxas -arch=sm_90 -m64 -O0")));
  EXPECT_THAT(cases[0].setup->bad.compile, ElementsAre(EndsWith("ptxas -arch=sm_90 -m64 -O3")));
}

TEST(Descent, GoesFromClangToItsLlcAndNoFurther) {
  if (findProgram("clang++-14").empty() || findProgram("clang++-22").empty())
    GTEST_SKIP() << "needs Clang 14 and 22";
  const Case rotate = taken("corpus/reports/rotate");
  const std::vector<Case> cases = descents(rotate, Format::Ir, {});
  ASSERT_EQ(cases.size(), 4);
  EXPECT_THAT(std::string(cases[0].sources[0].text.view()), HasSubstr("llvm.fshl.i64"));
  EXPECT_THAT(cases[0].setup->bad.compile, ElementsAre("llc-14 -O2 -mcpu=sm_80"));
  EXPECT_THAT(cases[2].setup->good.compile,
              ElementsAre("opt-22 -O2 -mcpu=sm_80", "llc-22 -O2 -mcpu=sm_80"));
  EXPECT_THAT([&] { descents(rotate, Format::Ptx, {}); },
              testing::ThrowsMessage<Error>(HasSubstr("differ only in how they make PTX")));
}

}  // namespace
}  // namespace gpu_reduce
