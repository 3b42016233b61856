#include "languages/cxx/prelude.h"

#include <gmock/gmock.h>

namespace gpu_reduce::cxx {
namespace {

TEST(Prelude, GivesWhatASourceNamesAndWhatThatNames) {
  const Prelude prelude(R"(
#pragma once
typedef unsigned word;
struct __attribute__((aligned(8))) pair { word x, y; };
enum mode { nearest, zero = 2 };
extern "C" { extern int top(int) noexcept(true); int unused(void); }
static inline long top(long a) { return a ? "}"[0] : top(int(a)); }
namespace std { int abs(int); }
using std::abs;
)");
  EXPECT_EQ(prelude.neededBy("pair p;"),
            "typedef unsigned word;\nstruct __attribute__((aligned(8))) pair { word x, y; };\n");
  EXPECT_EQ(prelude.neededBy("int m = zero;"), "enum mode { nearest, zero = 2 };\n");
  EXPECT_EQ(prelude.neededBy("top(1)"),
            "extern \"C\" {extern int top(int) noexcept(true);}\nstatic inline long top(long a) { "
            "return a ? \"}\"[0] : top(int(a)); }\n");
  EXPECT_EQ(prelude.neededBy("abs(1.5f)"), std::nullopt);
}

}  // namespace
}  // namespace gpu_reduce::cxx
