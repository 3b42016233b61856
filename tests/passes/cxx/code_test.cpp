// The passes for statements and expressions.

#include "tests/passes/cxx/example.h"

namespace gpu_reduce::cxx {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// The candidates for the body of a function that has `a`, `b` and `p` to work with.
Texts bodies(PassFunction pass, const std::string& body) {
  const std::string head = "void f(int a, int b, int *p) {";
  Texts texts = candidates(pass, program(head + body + "}"));
  for (std::string& text : texts)
    text = text.substr(head.size() + 1, std::max(text.size(), head.size() + 3) - head.size() - 3);
  return texts;
}

TEST(CxxStatements, GoWithTheirPragmas) {
  EXPECT_THAT(
      bodies(removeStatements, "int x = a;\n#pragma unroll\nwhile (x) x--; if (a) a++; else b++;"),
      ElementsAre("int x = a; if (a) a++; else b++;", "int x = a; #pragma unroll while (x) x--;",
                  "int x = a; #pragma unroll while (x) x--; if (a) a++;"));
}

TEST(CxxBranches, FollowTheTrace) {
  const Case input =
      program("void f(int a) { if (a) a++; else a--; if (a > 1) a = 0; if (a < 0) a = 1; }");
  Trace trace;
  siteAt(trace, input, "if (a)").visits = {{.enabled = true}, {.enabled = false}};
  siteAt(trace, input, "if (a > 1)").visits = {{.enabled = true}};
  EXPECT_THAT(candidates(takeBranches, input, trace),
              ElementsAre("void f(int a) { a--; if (a > 1) a = 0; if (a < 0) a = 1; }",
                          "void f(int a) { if (a) a++; else a--; a = 0; if (a < 0) a = 1; }"));
}

TEST(CxxHoist, TakesEitherBranchAndDropsJumps) {
  EXPECT_THAT(bodies(hoistBodies, "if (a) a++; else b++;"), ElementsAre("a++;", "b++;"));
  EXPECT_THAT(bodies(hoistBodies, "for (int i = 0; i < a; ++i) { p[i] = 0; break; }"),
              ElementsAre("{ int i = 0; { p[i] = 0; } }"));
  EXPECT_THAT(bodies(hoistBodies, "switch (a) { case 1: a++; break; default: b++; }"),
              ElementsAre("{ a++; b++; }"));
}

TEST(CxxIterations, AreAllTriedIfTheLoopWritesMemory) {
  EXPECT_THAT(bodies(pickIterations, "for (int i = 4; i > 0; i -= 2) p[i] = a;"),
              ElementsAre("p[4] = a;", "p[2] = a;"));
  EXPECT_THAT(bodies(pickIterations, "for (int i = 0; i < 3; ++i) a += i;"),
              ElementsAre("a += 2;"));
  EXPECT_THAT(bodies(pickOtherIterations, "for (int i = 0; i < 3; ++i) a += i;"),
              ElementsAre("a += 0;", "a += 1;"));
  EXPECT_THAT(bodies(pickIterations, "for (int i = 0; i < b; ++i) a += i;"), IsEmpty());
}

TEST(CxxOperands, ReplaceTheirExpression) {
  EXPECT_THAT(bodies(useOperands, "a += -p[a + b];"),
              ElementsAre("a = -p[a + b];", "a += p[a + b];", "a += -(a + b);", "a += -p[a];",
                          "a += -p[b];"));
}

TEST(CxxOperands, IncludeTheMembersOfARecordThatIsBuiltInPlace) {
  EXPECT_THAT(
      candidates(useOperands,
                 program("struct s { int x; }; int f() { return (struct s){7}.x; }", "a.c")),
      testing::Contains("struct s { int x; }; int f() { return 7; }"));
}

TEST(CxxOperands, IncludeTheArgumentsOfMacros) {
  EXPECT_THAT(
      candidates(useOperands,
                 program("#define M(x) ((x) * (x))\nint f(int a) { return 2 * M(a + 1); }")),
      testing::IsSupersetOf({"#define M(x) ((x) * (x)) int f(int a) { return 2 * (a + 1); }",
                             "#define M(x) ((x) * (x)) int f(int a) { return 2 * M(a); }"}));
}

TEST(CxxConstants, AreFoldedOrPutIn) {
  EXPECT_THAT(bodies(foldConstants, "a = b - (1 - 4) + 0x0000u;"),
              ElementsAre("a = b - -3 + 0x0000u;", "a = b - (1 - 4) + 0u;"));
  EXPECT_THAT(bodies(useZeros, "a = b + 1;"), ElementsAre("a = 0;", "a = 0 + 1;", "a = b + 0;"));
  EXPECT_THAT(bodies(useRecordedValues, "a = b + 1;"), ElementsAre("a = 1;", "a = 1 + 1;"));
}

TEST(CxxForward, KeepsConversionsAndStopsAtAChange) {
  EXPECT_THAT(bodies(forwardValues, "short x = a + b; *p = x * 2;"),
              ElementsAre("short x = a + b; *p = (short)(a + b) * 2;"));
  EXPECT_THAT(bodies(forwardValues, "a = a + 1; *p = a * 2;"), ElementsAre("*p = (a + 1) * 2;"));
  EXPECT_THAT(bodies(forwardValues, "a = b; p[0] = a; b++; p[1] = a;"),
              ElementsAre("a = b; p[0] = b; b++; p[1] = a;"));
}

TEST(CxxFormats, LoseAConversionWithItsArgument) {
  const std::string head = "int printf(const char *, ...); void f(long a) { printf(";
  EXPECT_THAT(candidates(removeConversions, program(head + R"("%s: %5ld%%", "sum", a); })")),
              ElementsAre(head + R"("sum: %5ld%%", a); })", head + R"("%s: %%", "sum"); })",
                          head + R"("%s %5ld", "sum", a); })"));
  EXPECT_THAT(candidates(removeConversions, program(head + R"("%*ld", 3, a); })")),
              testing::IsEmpty());
}

TEST(CxxPrint, ShowsTheResultOfARegionAndNothingElse) {
  const std::string head =
      "#include <stdio.h>\nint main() { float x; puts(\"go\");\n#pragma acc serial\n";
  EXPECT_THAT(
      candidates(printResults,
                 program(head + "{ x = 1; } x *= 2; printf(\"%f\", x); return 0; }", "a.c")),
      ElementsAre(testing::EndsWith(
          R"(float x; #pragma acc serial { x = 1; } printf("%g\n", x); return 0; })")));
}

TEST(CxxHeap, BecomesVariables) {
  const std::string head =
      "void *malloc(unsigned long), *calloc(unsigned long, unsigned long); void free(void *); "
      "struct s { int i; }; void g(struct s *); void f() { ";
  EXPECT_THAT(
      candidates(
          removeAllocations,
          program(head + "struct s *p = malloc(sizeof *p); p->i = 1; g(p); free(p); }", "a.c")),
      ElementsAre(testing::EndsWith("{ struct s p; p.i = 1; g(&p); }")));
  EXPECT_THAT(candidates(removeAllocations,
                         program(head + "int *a = (int *)calloc(3, 4); a[2] = 1; }", "a.c")),
              ElementsAre(testing::EndsWith("{ int a[3] = {0}; a[2] = 1; }")));
}

TEST(CxxReader, RefusesAStructThatLostASemicolon) {
  const Reader reader(program("struct s { int i; };", "a.c"));
  EXPECT_FALSE(reader.tryRead(program("struct s { int i };", "a.c")));
}

TEST(CxxFiles, AreJoinedWithOneCopyOfTheirHeader) {
  Case input = program("#include \"a.h\"\ns i;");
  input.sources.push_back({"a.h", Blob("struct s {};\n")});
  input.sources.push_back({"b.cpp", Blob("#include \"a.h\"\ns j;\n")});
  EXPECT_THAT(candidates(foldFiles, input), testing::Contains("#include \"a.h\" s i; s j;"));
}

TEST(CxxFiles, FoldAGuardedHeaderOnce) {
  Case input = program("#include \"a.h\"\n#include \"a.h\"\nint j = sizeof(s);");
  input.sources.push_back({"a.h", Blob("#pragma once\nstruct s {};\n")});
  EXPECT_THAT(candidates(foldFiles, input), testing::Contains("struct s {}; int j = sizeof(s);"));
}

TEST(CxxAssembly, LosesInstructionsAndUnnamedOperands) {
  EXPECT_THAT(bodies(trimAssembly, R"(asm("a %0;b %2;" : "=r"(a) : "r"(b), "r"(p));)"),
              ElementsAre(R"(asm("b %2;" : "=r"(a) : "r"(b), "r"(p));)",
                          R"(asm("a %0;" : "=r"(a) : "r"(b), "r"(p));)",
                          R"(asm("a %0;b %1;" : "=r"(a) : "r"(p));)"));
  EXPECT_THAT(bodies(trimAssembly, R"(asm("a %0,%1,%2" : "=r"(a) : "r"(-1), "r"(b));)"),
              ElementsAre(R"(asm("a %0,-1,%1" : "=r"(a) : "r"(b));)"));
}

}  // namespace
}  // namespace gpu_reduce::cxx
