// What ptxas takes, though few compilers write it.
#include <gmock/gmock.h>

#include "tests/languages/ptx/interpreter/snippet.h"

namespace gpu_reduce::ptx::snippet {
namespace {

using testing::ElementsAre;

/// The values are those that ptxas 13.0 gives an initialiser.
TEST(InterpreterSyntax, WorksOutConstantExpressionsAsPtxasDoes) {
  const std::pair<const char*, int32_t> expressions[] = {
      {"-7 % 5", 4},      {"~0 >> 60", 15},    {"(-8 | 1) >> 60", -1},
      {"1 << 65", 2},     {"-8 / 3", -2},      {"(1 ? -8 : 1U) >> 60", -1},
      {"-1 < 1U", 0},     {"-1 < 1", 1},       {"(.u64)-1 >> 60", 15},
      {"2 && 3", 1},      {"0b101 + 010", 13}, {"WARP_SZ * 2", 64},
      {"1 == 1 != 0", 1}, {"3 - 1 - 1", 1},    {"1.5 < 2.0", 1},
  };
  for (const auto& [expression, value] : expressions)
    EXPECT_THAT(
        run(std::string("mov.u64 %w0, ") + expression + "; st.global.u32 [%out], %w0;").first(1),
        ElementsAre(value))
        << expression;
}

TEST(InterpreterSyntax, HoldsVectorsAndWideValuesInRegisters) {
  EXPECT_THAT(run(R"({ .reg .b128 %q; mov.b64 %w0, 1; mov.b64 %w1, 2; mov.b128 %q, {%w0, %w1};
                       st.global.b128 [%out], %q; })")
                  .first(4),
              ElementsAre(1, 0, 2, 0));
  EXPECT_THAT(run(R"({ .reg .v2 .b32 %v; mov.b32 %v.x, 3; mov.b32 %v.y, 4;
                       st.global.v2.b32 [%out], %v; })")
                  .first(2),
              ElementsAre(3, 4));
}

TEST(InterpreterSyntax, HoldsAKernelToItsPromises) {
  const Setting two{.block = {2}};
  EXPECT_EQ(verdict("setp.eq.u32 %p0, %t, 0; @%p0 bra.uni end; end:", two), "not-uniform");
  EXPECT_EQ(verdict("setp.eq.u32 %p0, %b, 0; @%p0 bra.uni end; end:", two), "finished");
  EXPECT_EQ(verdict("ldu.global.u32 %r0, [%mine];", two), "not-uniform");
  EXPECT_EQ(verdict("st.global.u32 [%mine], 1; ld.global.nc.u32 %r0, [%mine];", two),
            "read-only-load");
  EXPECT_EQ(verdict("ld.global.nc.u32 %r0, [%mine]; st.global.u32 [%mine+8], %r0;", two),
            "finished");
}

}  // namespace
}  // namespace gpu_reduce::ptx::snippet
