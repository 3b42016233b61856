#include "oracles/validity/offload/reductions.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/oracles/judged.h"

namespace gpu_reduce::offload {
namespace {

struct Use {
  std::string_view operation, code;
  bool isSound;
};

void expectJudged(const std::string& name, std::string_view frame,
                  std::initializer_list<Use> uses) {
  const Outliner outliner(fs::current_path(), {"-fopenacc"});
  for (const auto& [operation, code, isSound] : uses) {
    const Case program = programOf(name, fmt::format(fmt::runtime(frame), operation, code),
                                   "gcc -fopenacc", "gcc -fopenacc");
    const Outline outline = outliner.outline(program, {})[0];
    ASSERT_TRUE(outline.isRead) << code;
    Diagnosis diagnosis;
    suspectReductions(program.sources[0], outline, diagnosis);
    std::erase_if(diagnosis.doubts, [](const Doubt& doubt) { return doubt.message.empty(); });
    EXPECT_EQ(diagnosis.doubts.empty(), isSound) << code;
  }
}

TEST(Reductions, InCAreUpdatedOnlyWithTheirOperator) {
  expectJudged("a.c", R"(#define MAX(a, b) ((a) > (b) ? (a) : (b))
double fmin(double, double);
int f(int *a) {{
  int s = 0;
#pragma acc parallel loop reduction({}:s)
  for (int i = 0; i < 9; i++) {{ {} }}
  return s;
}})",
               {{"+", "s += a[i]; s -= 2; s++; --s;", true},
                {"+", "s = a[i] * 2 + (s - i);", true},
                {"*", "s *= i; s = (int)(i * s);", true},
                {"&&", "s = s && a[i]; s &= i > 0;", true},
                {"||", "if (a[i]) s = 1;", true},
                {"min", "s = fmin(a[i], s); s = s < i ? s : i;", true},
                {"max", "s = MAX(s, i); if (a[i] > s) { s = a[i]; }", true},
                {"+", "s = a[i];", false},
                {"+", "s = 1;", false},
                {"+", "s = a[i] - s;", false},
                {"+", "s = s * 2 + 1;", false},
                {"+", "s += s;", false},
                {"+", "s *= 2;", false},
                {"+", "s += i; a[i] = s;", false},
                {"+", "a[i] = s++;", false},
                {"max", "if (a[i] > s) s = i;", false},
                {"max", "if (i) s = 1; else s = 0;", false},
                {"||", "if (!s) s = 1;", false}});
}

TEST(Reductions, AmongGangsHaveNoResultUntilTheRegionEnds) {
  expectJudged(
      "a.c", R"(void f(int *a) {{
#pragma acc parallel {1}
  for (int j = 0; j < 9; j++) {{
    int s = 0;
#pragma acc loop reduction(+:s) {0}
    for (int i = 0; i < 9; i++) s += i;
    a[j] = s;
  }}
}})",
      {{"", "loop", true}, {"vector", "", true}, {"", "", false}, {"gang", "loop seq", false}});
}

TEST(Reductions, InFortranAreUpdatedOnlyWithTheirOperator) {
  expectJudged("a.f90", R"(integer :: a(9), i, s
!$acc parallel loop reduction({}:s)
do i = 1, 9
{}
end do
print *, s
end
)",
               {{"+", "S = a(i) + s - 1", true},
                {"iand", "s = iand(s, a(i))", true},
                {".OR.", "s = s .or. a(i) > 1", true},
                {"MAX", "s = max(i, s, 2); if (s .lt. abs(i)) s = abs(i)", true},
                {"min", "if (a(i) < s) then\ns = a(i)\nend if", true},
                {"min", "s = max(s, i)", false},
                {"+", "s = i", false},
                {"+", "call add(s, i)", false}});
}

}  // namespace
}  // namespace gpu_reduce::offload
