#include "oracles/validity/ptx/checked_build.h"

#include <gmock/gmock.h>

#include "reducer/case_reader.h"

namespace gpu_reduce {
namespace {

using testing::HasSubstr;
using Status = ptx::Execution::Status;

/// Two threads, with a buffer of two words that holds 0 and 40.
ptx::Execution run(const std::string& name, const std::string& text) {
  Case candidate = readCase({{"corpus/reports/rotate"}});
  candidate.sources = {{name, Blob(text)}};
  const Launch launch{.block = {2},
                      .arguments = {Argument::buffer(Blob(toBytes(uint64_t{40} << 32, 8)))}};
  return CheckedBuilder().build(candidate, false, {})->run(launch, {});
}

/// "RULE@LINE", or "defined".
std::string verdictOf(const ptx::Execution& execution) {
  if (execution.status == Status::Undefined)
    return fmt::format("{}@{}", execution.diagnosis.rule, execution.diagnosis.line);
  return execution.status == Status::Finished ? "defined" : execution.diagnosis.message;
}

/// The declarations are line 1 and the body is line 3. In it, x is the thread's word.
std::string cuda(const std::string& declarations, const std::string& body) {
  return declarations + "\n__global__ void k(int* p) { int& x = p[threadIdx.x];\n" + body + "\n}\n";
}

/// The body starts at line 4. In it, %x is 40.
std::string ir(const std::string& body) {
  return "define ptx_kernel void @k(i32* %p) {\n  %q = getelementptr i32, i32* %p, i32 1\n"
         "  %x = load i32, i32* %q\n" +
         body + "\n  ret void\n}\n";
}

TEST(CheckedBuild, FindsTheCollectivesThatAKernelMayCall) {
  Case candidate = readCase({{"corpus/reports/rotate"}});
  candidate.sources = {{"k.cu", Blob(std::string(R"(
    namespace cub { template <int Width> struct BlockSum { __device__ static void run() {} }; }
    __device__ void (*stored)() = cub::BlockSum<64>::run;
    __global__ void direct() { cub::BlockSum<32>::run(); }
    __global__ void indirect() { stored(); }
    __global__ void neither() {})"))}};
  const auto build = CheckedBuilder().build(candidate, false, {});
  const auto widthsOf = [&](const char* kernel) {
    return build->factsOf({.kernel = kernel}).collectives.widths;
  };
  EXPECT_THAT(widthsOf("_Z6directv"), testing::ElementsAre(32));
  EXPECT_THAT(widthsOf("_Z8indirectv"), testing::ElementsAre(64));
  EXPECT_THAT(widthsOf("_Z7neitherv"), testing::IsEmpty());
}

TEST(CheckedBuild, NamesTheRuleAndTheLineOfCuda) {
  const CheckedBuilder keepsWorkersAlive;
  const struct {
    const char *declarations, *body, *verdict;
  } programs[] = {
      {"", "x = x * 100000000u + (x << 31) / 3;", "defined"},
      {"", "x = x * 100000000;", "signed-overflow@3"},
      {"", "int unused = x + 2147483647;", "signed-overflow@3"},
      {"", "x = -2147483647 - x;", "signed-overflow@3"},
      {"", "x = -(x - 2147483647 - 1);", "signed-overflow@3"},
      {"", "x = 1u >> x;", "shift@3"},
      {"", "x = 1u % x;", "division@3"},
      {"", "x = x * 1e9f;", "defined"},
      {"", "x = (short)(x * 1e9f);", "conversion@3"},
      {"__device__ int f(int* __restrict__ a, int* b) { *a = 1; return *b; }", "x = f(&x, &x);",
       "restrict@1"},
      {"__device__ int f(int* __restrict__ a, int* b) { return *a + *b; }", "x = f(&x, &x);",
       "defined"},
      {"", "int* __restrict__ a = &x; *a = 1; x = p[threadIdx.x];", "restrict@3"},
      {"", "__builtin_assume(x < 9);", "assumption@3"},
      {"__device__ int broken() { return nowhere; }", "x = 1;", "defined"},
      {"", "x = *(bool*)&x;", "invalid-bool@3"},
      {"", "if (x) __builtin_unreachable();", "unreachable@3"},
      {"", "int y; if (x) y = 1; x = y & 0;", "uninitialised@3"},
      {"", "int y; if (x) y = 1; if (x) x = y;", "defined"},
      {"", "for (int i = 0; i < 2; ++i) { int y; if (!i) y = 1; x = y; }", "uninitialised@3"},
      {"", "int a[2]; a[0] = 1; x = a[1] * 0;", "uninitialised@3"},
      {"struct S { int a : 4, b : 4; };", "S s; s.a = 1; S t = s; x = t.a;", "defined"},
      {"struct S { int a[2], b; };", "S s{}; s.a[x / 20] = 1;", "out-of-bounds@3"},
      {"__device__ void set(int* a) { a[1] = 0; }", "int a = 1, b = 2; set(&a); set(&b);",
       "out-of-bounds@1"},
      {"__device__ int f(int v) { if (v) return 1; }", "f(x);", "missing-return@1"},
      {"__shared__ int s[2];", "s[0] = x;", "race@3"},
      {"__device__ void f() { __syncthreads(); }", "f(); if (x) x = 1; f();", "defined"},
      {"__device__ void f() { __syncthreads(); }", "if (x) f(); else f();", "divergent-barrier@1"},
  };
  for (const auto& [declarations, body, verdict] : programs)
    EXPECT_EQ(verdictOf(run("k.cu", cuda(declarations, body))), verdict) << body;
}

TEST(CheckedBuild, QuotesTheLineAndTellsATrapFromACheck) {
  EXPECT_EQ(run("k.cu", cuda("", "  x = 1 << x;")).diagnosis.message,
            "k.cu:3: shift: thread (1,0,0) of block (0,0,0) shifts by a negative amount, or by the "
            "width of the type or more\n    3 | x = 1 << x;");
  EXPECT_EQ(run("k.cu", cuda("", "__builtin_trap();")).status, Status::Trapped);
}

TEST(CheckedBuild, CountsPoisonOnlyWhereItMatters) {
  const CheckedBuilder keepsWorkersAlive;
  const std::string branch =
      "\n  %c = icmp eq i32 %y, 0\n  br i1 %c, label %a, label %b\na:\n"
      "  call void @llvm.trap()\n  unreachable\nb:";
  for (const std::string poison :
       {"shl i32 1, %x", "mul nsw i32 %x, 100000000", "sub nuw i32 1, %x", "lshr exact i32 %x, 4",
        "or disjoint i32 %x, 8", "shl nuw i32 %x, 30"}) {
    EXPECT_EQ(verdictOf(run("k.ll", ir("  %y = " + poison))), "defined") << poison;
    EXPECT_EQ(verdictOf(run("k.ll", ir("  %y = " + poison + branch))), "poison@6") << poison;
  }
  EXPECT_EQ(verdictOf(run("k.ll", ir("  %y = shl nuw nsw i32 %x, 2" + branch))), "defined");
  EXPECT_EQ(verdictOf(run("k.ll", ir("  %y = udiv i32 %x, 0"))), "division@4");
  EXPECT_THAT(run("k.ll", ir("  %y = add i32 %x, undef" + branch)).diagnosis.message,
              HasSubstr("it comes from an `undef` or `poison` operand at k.ll:4"));
}

TEST(CheckedBuild, HoldsIrToItsPromises) {
  const CheckedBuilder keepsWorkersAlive;
  const std::string keep = "\n  store i32 %y, i32* %p";
  const struct {
    const char *body, *verdict;
  } programs[] = {
      {"%y = load i32, i32* %q, !range !{i32 0, i32 41}", "defined"},
      {"%y = load i32, i32* %q, !range !{i32 0, i32 40}, !noundef !{}", "poison"},
      {"%s = shl i32 1, %x\n%f = freeze i32 %s\n%y = and i32 %f, 0", "defined"},
      {"%s = shl i32 1, %x\n%y = and i32 %s, 0", "poison"},
      {"%n = fdiv nnan float 0.0, 0.0\n%y = bitcast float %n to i32", "poison"},
  };
  for (const auto& [body, verdict] : programs)
    EXPECT_THAT(verdictOf(run("k.ll", ir(body + keep))), testing::StartsWith(verdict)) << body;
}

TEST(CheckedBuild, RejectsWhatDoesNotCompileOrVerify) {
  EXPECT_THAT(verdictOf(run("k.cu", cuda("", "y = 1;"))),
              HasSubstr("k.cu:3: use of undeclared identifier 'y'"));
  EXPECT_THAT([] { run("k.cu", cuda("nothing n;", "")); },
              testing::ThrowsMessage<Error>(HasSubstr("k.cu:1: unknown type name")));
  EXPECT_THAT([] { run("k.ll", ir("  %y = add i32 %y, 1")); },
              testing::ThrowsMessage<Error>(HasSubstr("Only PHI nodes may reference their own")));
}

TEST(CheckedBuild, DoubtsAssemblyThatACompilerMayMove) {
  Case candidate = readCase({{"corpus/reports/rotate"}});
  CheckedBuilder builder;
  const auto doubts = [&](const std::string& body) {
    candidate.sources[0].text = Blob(cuda("", body));
    std::string rules;
    for (const cxx::Doubt& doubt : builder.build(candidate, false, {})->doubts())
      rules += doubt.rule + ";";
    return rules;
  };
  EXPECT_EQ(doubts(R"(asm("activemask.b32 %0;" : "=r"(x));)"), "volatile activemask;");
  EXPECT_EQ(doubts(R"(asm volatile("st.u32 [%0], 1;" :: "l"(p));)"), "clobber st;");
  EXPECT_EQ(doubts(R"(asm volatile("st.u32 [%0], 1;" :: "l"(p) : "memory");)"), "");
  EXPECT_EQ(doubts(R"(asm("brev.b32 %0, %0;" : "+r"(x));)"), "");
}

}  // namespace
}  // namespace gpu_reduce
