// The passes for declarations, aggregates and the preprocessor.

#include "passes/cxx/flatten.h"
#include "passes/cxx/language.h"
#include "tests/passes/cxx/example.h"

namespace gpu_reduce::cxx {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(CxxInline, ConvertsArgumentsOfATemplate) {
  EXPECT_THAT(cleanCandidates(inlineFunctions,
                              program("template <class T, int N> static T f(T a) { return a << N; }"
                                      "int g(int x) { return 1 + f<short, 3>(x + 1); }")),
              ElementsAre("int g(int x) { return 1 + (short)((short)(x + 1) << 3); }"));
}

TEST(CxxInline, RenamesLocalsAndCopiesChangedParameters) {
  EXPECT_THAT(
      cleanCandidates(inlineFunctions, program("static int f(int a) { int x = a++; return x * a; }"
                                               "int g(int x) { if (x) return f(x); return 0; }")),
      ElementsAre("int g(int x) { if (x) { int a = x; int x2 = a++; return x2 * a; } return 0; }"));
}

TEST(CxxInline, KeepsTheNamesOfInnerLocals) {
  EXPECT_THAT(
      cleanCandidates(inlineFunctions,
                      program("static void f(int* p) { for (int i = 0; i < 2; ++i) p[i] = 0; }"
                              "void g(int* p, int i) { f(p); p[i] = 1; }")),
      ElementsAre("void g(int *p, int i) { for (int i = 0; i < 2; ++i) p[i] = 0; p[i] = 1; }"));
}

TEST(CxxInline, TakesConstructorsAndMethods) {
  EXPECT_THAT(
      cleanCandidates(inlineFunctions,
                      program("struct S { int n; S(int a) : n(a + 1) {} int get() { return n; } };"
                              "int main() { S s(2); return s.get(); }")),
      ElementsAre(
          "struct S { int n; int get() { return n; } }; "
          "int main() { S s; s.n = 2 + 1; return s.get(); }",
          "struct S { int n; S(int a) : n(a + 1) {} }; int main() { S s(2); return s.n; }"));
}

TEST(CxxInline, TakesOneOfSeveralCalls) {
  EXPECT_THAT(candidates(inlineCalls,
                         program("int f(int a) { return -a; } int g() { return f(1) * f(2); }")),
              ElementsAre("int f(int a) { return -a; } int g() { return -1 * f(2); }",
                          "int f(int a) { return -a; } int g() { return f(1) * -2; }"));
}

TEST(CxxAggregates, StructsBecomeTheirMembers) {
  EXPECT_THAT(
      cleanCandidates(splitStructs, program("struct S { int a = 1, w[2]; };"
                                            "int f(int a) { S s; s.w[a] = s.a; return s.w[0]; }")),
      ElementsAre("int f(int a) { int a2 = 1; int w[2]; w[a] = a2; return w[0]; }"));
}

TEST(CxxAggregates, ArraysBecomeTheElementsThatAreUsed) {
  EXPECT_THAT(
      cleanCandidates(splitArrays,
                      program("int f(int* p) { int w[16]; for (int i = 0; i < 16; ++i) w[i] = p[i];"
                              "return w[3] + w[9]; }")),
      ElementsAre("int f(int *p) { int w3 = p[3]; int w9 = p[9]; return w3 + w9; }"));
  EXPECT_THAT(candidates(splitArrays, program("int f(int i) { int w[2] = {1, 2}; return w[i]; }")),
              IsEmpty());
}

TEST(CxxDeclarations, GoWithTheirUses) {
  EXPECT_THAT(candidates(removeDeclarations, program("struct S { int a, b; }; S s = {1, 2};"
                                                     "int main() { s.a = 3; return s.a + s.b; }")),
              ElementsAre("struct S { int b; }; S s = {2}; int main() { return 0 + s.b; }",
                          "struct S { int a; }; S s = {1}; int main() { s.a = 3; return s.a + 0; }",
                          "struct S { int a, b; }; int main() { return 0 + 0; }"));
  EXPECT_THAT(candidates(removeDeclarations,
                         program("int f(int a) { return a; } int main() { f(1); return f(2); }")),
              ElementsAre("int main() { return 0; }",
                          "int f() { return 0; } int main() { f(); return f(); }"));
}

TEST(CxxDeclarations, OfKernelsGoByHalvesIfNoneIsLaunched) {
  Case library = kernel("__global__ void a() {} __global__ void b() {} __global__ void c() {}", {});
  library.launch.reset();
  EXPECT_THAT(
      candidates(isolateKernels, library),
      ElementsAre("__global__ void c() {}", "__global__ void a() {} __global__ void b() {}"));
}

TEST(CxxDeclarations, LoseAResultThatNothingUses) {
  EXPECT_THAT(cleanCandidates(removeResults,
                              program("int g; static long f() { if (g) return 1; return g++; }"
                                      "int main() { f(); }")),
              ElementsAre("int g; static void f() { if (g) return; g++; } int main() { f(); }"));
}

TEST(CxxDeclarations, LoseWhatWrapsThem) {
  EXPECT_THAT(candidates(inlineAliases, program("typedef unsigned int u32; u32 a;")),
              ElementsAre("unsigned a;"));
  EXPECT_THAT(candidates(instantiateTemplates,
                         program("template <class T, int N> struct A { T t[N]; }; A<char, 3> a;")),
              ElementsAre("struct A { char t[3]; }; A a;"));
  EXPECT_THAT(candidates(instantiateTemplates,
                         program("template <int N> int f() { return N; } template int f<2>();")),
              ElementsAre("int f() { return 2; }"));
  EXPECT_THAT(candidates(flattenNamespaces,
                         program("namespace n { int a; } using namespace n; int b = n::a;")),
              ElementsAre("int a; int b = a;"));
  EXPECT_THAT(candidates(openClasses, program("class C { int a; public: int b; };")),
              ElementsAre("struct C { int a; int b; };"));
  EXPECT_THAT(
      candidates(removeQualifiers, program("alignas(8) static long int a;")),
      ElementsAre("static long int a;", "alignas(8) long int a;", "alignas(8) static long a;"));
  Case constrained = program("template <class T> concept C = sizeof(T) > 1;");
  constrained.sources[0].flags.words = {"-std=c++20"};
  EXPECT_THAT(candidates(widenConcepts, constrained),
              ElementsAre("template <class T> concept C = true;"));
}

TEST(CxxPreprocessor, ExpandsMacros) {
  EXPECT_THAT(
      candidates(expandMacros, program("#define NEG(x) -x\n#define NAME(x) const char* v##x = #x\n"
                                       "int a = NEG(NEG(1)); NAME(b);")),
      ElementsAre("#define NAME(x) const char *v##x = #x int a = - -1; NAME(b);",
                  "#define NEG(x) -x int a = NEG(NEG(1)); const char *vb = \"b\";"));
}

TEST(CxxPreprocessor, KeepsTheBranchThatIsCompiled) {
  EXPECT_THAT(candidates(resolveConditionals,
                         program("#if 0\nint a;\n#elif 1\nint b;\n#else\nint c;\n#endif\n")),
              ElementsAre("int b;"));
}

TEST(CxxPreprocessor, RemovesIncludesThatAreNotNeeded) {
  EXPECT_THAT(candidates(removeDirectives,
                         program("#include <stdio.h>\n#include <math.h>\nFILE* f;", "a.c")),
              ElementsAre("#include <stdio.h> FILE *f;"));
}

TEST(CxxPreprocessor, FoldingAHeaderInIsAGain) {
  const TemporaryFolder folder;
  writeFile(folder / "mine.h", "#pragma once\nint a, b, c, d;\n");
  Case input = program("#include \"mine.h\"\nint e = a;");
  input.setup = std::make_shared<gpu_reduce::Setup>(gpu_reduce::Setup{.folder = folder.path()});
  const Cxx language(input);
  const std::vector<Case> folded = casesOf(foldFiles, input);
  ASSERT_EQ(folded.size(), 1);
  EXPECT_EQ(show(folded[0]), "int a, b, c, d; int e = a;");
  EXPECT_EQ(language.measure(input).units, 20);
  EXPECT_EQ(language.measure(folded[0]).units, 14);
}

TEST(CxxPreprocessor, JoinsSources) {
  Case input = program("#include \"a.h\"\nint main() { return f(); }", "a.c");
  input.sources.push_back({"a.h", Blob("int f(void);")});
  input.sources.push_back({"b.c", Blob("int f(void) { return 1; }")});
  const std::vector<Case> joined = casesOf(foldFiles, input);
  ASSERT_GE(joined.size(), 2);
  EXPECT_EQ(show(joined[0]), "int f(void); int main() { return f(); }");
  EXPECT_EQ(show(joined[1]),
            "#include \"a.h\" int main() { return f(); } int f(void) { return 1; }");
  EXPECT_EQ(joined[0].sources.size(), 2);
  EXPECT_EQ(joined[1].sources.size(), 2);
}

TEST(CxxFlatten, LeavesOneFunctionOfPlainVariables) {
  const Case input = kernel(
      "namespace n { struct S { int w[4]; __device__ void mix(int x) { w[1] ^= x; } }; }"
      "__device__ void stage(n::S& s) { s.mix(s.w[2]); }"
      "__global__ void k(int* p) { n::S s; for (int i = 0; i < 4; ++i) s.w[i] = p[i];"
      "stage(s); *p = s.w[1]; }",
      {zeros(16)});
  const Reader reader(input);
  const std::vector<Edit> edits = flatten(reader, reader.read(input));
  ASSERT_EQ(edits.size(), 1);
  EXPECT_EQ(show(Cxx(input).cleanUp(apply(input, edits[0]))),
            "__global__ void k(int *p) { int w1 = p[1]; int w2 = p[2]; w1 ^= w2; *p = w1; }");
}

}  // namespace
}  // namespace gpu_reduce::cxx
