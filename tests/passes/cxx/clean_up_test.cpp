#include "passes/cxx/clean_up.h"

#include "passes/cxx/language.h"
#include "tests/passes/cxx/example.h"

namespace gpu_reduce::cxx {
namespace {

std::string cleaned(const Case& input) {
  const Reader reader(input);
  return show(cleanUp(reader, input));
}

std::string cleaned(const std::string& text) { return cleaned(program(text)); }

void expectClean(const std::string& text) { EXPECT_EQ(cleaned(text), show(program(text))); }

TEST(CxxCleanUp, RemovesAllThatMainDoesNotReach) {
  EXPECT_EQ(cleaned("#define N 4\n#define M N\n typedef int T; struct S { T t[M]; }; enum E { A };"
                    "template <class U> U twice(U u) { return u + u; }"
                    "int f(S s) { return twice(s.t[A]); } int g, h;"
                    "int main() { unused: return h; }"),
            "int h; int main() { return h; }");
}

TEST(CxxCleanUp, FollowsMembersAndElementsApart) {
  EXPECT_EQ(cleaned("struct S { int w[2]; }; int f(int a, int b) { S s;"
                    "s.w[0] = a; s.w[1] = b; s.w[0] = s.w[0] * 3; s.w[1] = 7; return s.w[1]; }"),
            "struct S { int w[2]; }; int f(int a, int b) { S s; s.w[1] = 7; return s.w[1]; }");
}

TEST(CxxCleanUp, RemovesALoopThatOnlyFeedsItself) {
  EXPECT_EQ(cleaned("int f(int n) { int sum = 0;\n#pragma unroll\n"
                    "for (int i = 0; i < n; ++i) if (i & 1) sum += i; return n; }"),
            "int f(int n) { return n; }");
}

TEST(CxxCleanUp, KeepsWhatALaterIterationReads) {
  expectClean("int f(int n) { int a = 0, b = 1; while (n--) { a += b; b = n; } return a; }");
  expectClean("int f(int n) { int a = 0; again: n += a; a = 2; if (n < 9) goto again; return n; }");
  expectClean(
      "int f(int n) { int a = 0; for (;;) { a = 1; if (n--) break; a = 2; n += a; } return a; }");
  expectClean(
      "int f(int n) { int a = 0; switch (n) { case 1: a = 1; case 2: n += a; } return n; }");
}

TEST(CxxCleanUp, KeepsStoresThatItCannotFollow) {
  expectClean("int f() { int a = 0; int *p = &a; a = 1; return *p; }");
  expectClean("int f() { int a = 0; auto g = [&] { return a; }; a = 1; return g(); }");
  expectClean("#define GET a\nint f() { int a = 0; a += 1; return GET; }");
  expectClean("void f() { int a = 1;\n#pragma acc update device(a)\n}");
  expectClean("void f() { volatile int a = 0; a = 1; }");
}

TEST(CxxCleanUp, KeepsTheEffectsOfADeadValue) {
  EXPECT_EQ(cleaned("int g; static int pure(int a) { int b = a; b *= 2; return b; }"
                    "static int next() { return ++g; }"
                    "int main() { int x; x = pure(1); x = next(); }"),
            "int g; static int next() { return ++g; } int main() { next(); }");
}

TEST(CxxCleanUp, DropsUnusedParametersWithTheirArguments) {
  const Case input = kernel(
      "__device__ void put(int* p, int unused) { *p = 1; }"
      "__global__ void k(int a, int* out, int b) { put(out, a + b); }",
      {Argument::scalar(1, Element::I32), zeros(4), Argument::scalar(2, Element::I32)});
  const Case result = cleanUp(Reader(input), input);
  EXPECT_EQ(show(result),
            "__device__ void put(int *p) { *p = 1; } __global__ void k(int *out) { put(out); }");
  EXPECT_THAT(result.launch->arguments, testing::ElementsAre(zeros(4)));
}

TEST(CxxCleanUp, RemovesSyntaxThatSaysNothing) {
  EXPECT_EQ(cleaned("int f(int a, int b) { int x; { x = ((a * b)) + (int)(a - (b - 1)); }"
                    "if (a) { return -(-x); } return (short)x; }"),
            "int f(int a, int b) { int x = a * b + (a - (b - 1)); if (a) return - -x; return "
            "(short)x; }");
  expectClean("int f(int a, int b) { if (a) { if (b) return 1; } else return 2; return 3; }");
}

TEST(CxxCleanUp, RespectsWhatOnlyOtherInstantiationsUse) {
  const std::string templates =
      "template <class... T> int sum(T... t) { return (0 + ... + t); }"
      "template <bool B> int f(int a) { int b = a; if constexpr (B) a++; else a += b; return a; }"
      "int main() { return sum(f<true>(1), f<false>(2)); }";
  EXPECT_EQ(cleaned("int unused;" + templates), show(program(templates)));
}

TEST(CxxCleanUp, LeavesAKeptRegionAndWhatItNeeds) {
  expectClean(
      "static int one() { return 1; } int main() { int a = one();\n"
      "// gpu-reduce: keep\na = (a + 1);\n// gpu-reduce: end\n}");
}

TEST(CxxLanguage, TurnsDownProblemsThatTheOriginalLacks) {
  const Cxx language(program("int f(int a) { return a / 0; }"));
  EXPECT_EQ(language.measure(program("int f() { return 1 / 0; }")).units, 11);
  EXPECT_THROW(language.measure(program("int f() { return a; }")), Error);
  EXPECT_THROW(language.measure(program("int f() { }")), Error);
  EXPECT_THROW(language.measure(program("int f() { int a; return a; }")), Error);
  EXPECT_THROW(
      language.measure(program("int f(int n) { int a; while (n--) a = a > n; return 0; }")), Error);
}

TEST(CxxLanguage, KeepsTheKernelLaunchable) {
  const Cxx language(kernel("extern \"C\" __global__ void k(int* p) {}", {zeros(4)}));
  EXPECT_THROW(language.measure(kernel("__global__ void k(int* p) {}", {zeros(4)})), Error);
  EXPECT_THROW(language.measure(kernel("extern \"C\" __global__ void k() {}", {zeros(4)})), Error);
}

TEST(CxxLanguage, GivesUpOnAMissingHeader) {
  EXPECT_THROW(Cxx(program("#include \"no-such-header.h\"\n")), Error);
}

TEST(CxxLanguage, TidiesAllButKeptRegions) {
  const Case input = program(
      "// Old.\nint  a ;\n\n\n// gpu-reduce: keep\nint   b ; // Mine.\n// gpu-reduce: end\n");
  EXPECT_EQ(Cxx(input).tidy(input).sources[0].text.view(),
            "int a;\n// gpu-reduce: keep\nint   b ; // Mine.\n// gpu-reduce: end\n");
}

}  // namespace
}  // namespace gpu_reduce::cxx
