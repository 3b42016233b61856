// The passes that observe values, and that use those of the reference run.

#include "tests/passes/cxx/example.h"

namespace gpu_reduce::cxx {
namespace {

using testing::ElementsAre;

Argument i32(uint64_t value) { return Argument::scalar(value, Element::I32); }

void record(Trace& trace, const Case& of, std::string_view statement, uint64_t value) {
  const uint64_t time = trace.sites.size();
  siteAt(trace, of, statement).visits.push_back({.time = time, .values = {{"", value}}});
}

TEST(CxxObserve, StoresEachValueInPlaceOfTheOutputs) {
  const Case input = kernel(
      "__global__ void k(int* out, long a) { out += 4 * threadIdx.x;"
      "long x = a * a; int y = x >> 3; __syncthreads(); out[0] = y; out[1] = 2; }",
      {zeros(512), Argument::scalar(5, Element::I64)}, 32);
  EXPECT_THAT(
      cleanCandidates(observeValues, input),
      ElementsAre("__global__ void k(long *out, long a) { long x = a * a; out[threadIdx.x] = x; }",
                  "__global__ void k(int *out, long a) { long x = a * a; int y = x >> 3; "
                  "out[threadIdx.x] = y; }"));
  EXPECT_EQ(casesOf(observeValues, input)[0].launch->arguments[0],
            Argument::buffer(Blob::zeros(256), Element::I64));
}

TEST(CxxObserve, StaysWithTheOutputThatIsWrong) {
  const Case input = kernel(
      "__global__ void k(int* out, int a) { int x = a + 1; out[0] = x; out[1] = a * 2 - 1; }",
      {zeros(8), i32(5)});
  Trace trace;
  record(trace, input, "int x", 6);
  record(trace, input, "out[0]", 6);
  siteAt(trace, input, "out[1]").wroteWrongOutput = true;
  EXPECT_THAT(cleanCandidates(observeValues, input, trace),
              ElementsAre("__global__ void k(int *out, int a) { *out = a * 2; }"));
}

class CxxCut : public testing::Test {
 protected:
  CxxCut() {
    record(trace, input, "int x", 25);
    record(trace, input, "x += 3", 28);
  }

  const Case input = kernel(
      "__global__ void k(int* out, int a) { int x = a * a; x += 3; *out = (x - a + 1) / 2; }",
      {zeros(4), i32(5)});
  Trace trace;
};

TEST_F(CxxCut, PassesRecordedValuesAsArguments) {
  EXPECT_THAT(
      cleanCandidates(cutDefinitions, input, trace),
      ElementsAre(
          "__global__ void k(int *out, int a, int x) { x += 3; *out = (x - a + 1) / 2; }",
          "__global__ void k(int *out, int a, int v) { int x = v; *out = (x - a + 1) / 2; }"));
  const std::vector<Case> cases = casesOf(cutDefinitions, input, trace);
  EXPECT_EQ(cases[0].launch->arguments.back(), i32(25));
  EXPECT_EQ(cases[1].launch->arguments.back(), i32(28));
}

TEST_F(CxxCut, LoadsThemFromBuffers) {
  const Case loaded = casesOf(loadDefinitions, input, trace).at(0);
  EXPECT_EQ(
      show(loaded),
      "__global__ void k(int *out, int a, int *v) { int x = *v; x += 3; *out = (x - a + 1) / 2; }");
  EXPECT_EQ(loaded.launch->arguments.back(), Argument::buffer(i32(25).bytes, Element::I32));
}

TEST_F(CxxCut, WorksOutTheValuesOfOperands) {
  const Case cut = casesOf(cutOperands, input, trace).at(1);
  EXPECT_THAT(show(cut), testing::HasSubstr("*out = (v2) / 2;"));
  EXPECT_EQ(cut.launch->arguments.back(), i32(24));
  EXPECT_THAT(cleanCandidates(useRecordedValues, input, trace),
              testing::Contains("__global__ void k(int *out) { *out = 12; }"));
}

TEST(CxxCutElsewhere, GivesARepeatedOperandOneInput) {
  const Case input = kernel("__global__ void k(int* out, int n) { *out = (n + 1) * -(n + 1); }",
                            {zeros(4), Argument::scalar(3, Element::I32)});
  EXPECT_THAT(candidates(cutOperands, input),
              testing::Contains(testing::HasSubstr("*out = (v3) * -(v3);")));
}

TEST(CxxCutElsewhere, FindsTheMembersOfStructsInArguments) {
  const Case input = kernel(
      "struct s { char a, b[2]; }; __global__ void k(s* in, s given, int* out) { *out = in[1].b[1] "
      "+ given.b[0] + in->a; }",
      {Argument::buffer(Blob("\1\2\3\4\5\6"), Element::U8), Argument{.bytes = Blob("\7\10\11")},
       zeros(4)});
  EXPECT_THAT(candidates(useRecordedValues, input),
              testing::Contains(testing::HasSubstr("*out = 15;")));
  EXPECT_THAT(candidates(rebaseBuffers,
                         kernel("struct s { short a, b; }; __global__ void k(s* p) { p[2].b = 1; }",
                                {zeros(12)})),
              ElementsAre(testing::HasSubstr("(*p).b = 1;")));
}

TEST(CxxCutElsewhere, UsesADeviceVariableThatCanBecomeAnArgument) {
  const Case input = kernel(
      "__device__ int g = 7; __device__ int f(int a) { int x = a * a; return x; }"
      "__global__ void k(int* out) { *out = f(g); }",
      {zeros(4)});
  Trace trace;
  record(trace, input, "int x", 49);
  EXPECT_THAT(cleanCandidates(cutDefinitions, input, trace),
              ElementsAre("__device__ int f(int a) { int x = a * a; return x; } "
                          "__global__ void k(int *out, int g) { *out = f(g); }",
                          "__device__ int v = 49; __device__ int f() { int x = v; return x; } "
                          "__global__ void k(int *out) { *out = f(); }"));
}

TEST(CxxFocus, LaunchesOneThreadOrOneBlock) {
  Case input = kernel("__global__ void k(int* p) { p[blockIdx.x * blockDim.x + threadIdx.x] = 1; }",
                      {zeros(512)}, 32);
  input.launch->grid = {4};
  const Trace trace{.block = 2, .thread = 7};
  EXPECT_THAT(candidates(focusLaunch, input, trace),
              ElementsAre("__global__ void k(int *p) { p[2 * 32 + 7] = 1; }",
                          "__global__ void k(int *p) { p[2 * blockDim.x + threadIdx.x] = 1; }"));
  const std::vector<Case> cases = casesOf(focusLaunch, input, trace);
  EXPECT_EQ(cases[0].launch->threads(), 1);
  EXPECT_EQ(cases[1].launch->threads(), 32);
}

TEST(CxxRebase, DropsTheStartOfABuffer) {
  const Case input =
      kernel("__global__ void k(char* in, int* out) { in += 2; out[5] = in[0]; out[7] = 1; }",
             {Argument::buffer(Blob("abcd"), Element::U8), zeros(32)});
  EXPECT_THAT(
      candidates(rebaseBuffers, input),
      ElementsAre("__global__ void k(char *in, int *out) { out[5] = in[0]; out[7] = 1; }",
                  "__global__ void k(char *in, int *out) { in += 2; *out = in[0]; out[2] = 1; }"));
  const std::vector<Case> cases = casesOf(rebaseBuffers, input);
  EXPECT_EQ(cases[0].launch->arguments[0].bytes.view(), "cd");
  EXPECT_EQ(cases[1].launch->arguments[1].bytes.size(), 12);
}

}  // namespace
}  // namespace gpu_reduce::cxx
