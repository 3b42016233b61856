#include "oracles/trim/slice.h"

#include <gmock/gmock.h>

#include "oracles/validity/ptx/subject.h"
#include "reducer/case_reader.h"

namespace gpu_reduce {
namespace {

using testing::HasSubstr;
using testing::Not;

class Slices : public testing::Test {
 protected:
  /// Four threads. The first argument holds 3, -40, 70000 and 1, and the last takes the results.
  static Case kernel(const std::string& text, const std::vector<Argument>& between = {}) {
    Case subject = readCase({{"corpus/reports/rotate"}});
    subject.sources = {{"k.cu", Blob(text)}};
    subject.launch = {.block = {4},
                      .arguments = {Argument::buffer(Blob(toBytes(3, 4) + toBytes(-40, 4) +
                                                          toBytes(70000, 4) + toBytes(1, 4)))}};
    subject.launch->arguments.insert(subject.launch->arguments.end(), between.begin(),
                                     between.end());
    subject.launch->arguments.push_back(Argument::buffer(Blob::zeros(32)));
    return subject;
  }

  /// What it prints, and leaves in the buffer of 32 bytes.
  std::string resultsOf(const Case& subject) {
    const Subject built = subjectOf(subject, builder, {});
    if (!built.module)
      return built.obstacle;
    const ptx::Execution run = built.run({});
    EXPECT_EQ(run.status, ptx::Execution::Status::Finished)
        << run.diagnosis.message << subject.sources[0].text.view();
    std::string results = testing::PrintToString(run.prints);
    for (const Overlay& buffer : run.buffers)
      results += buffer.size() == 32 ? testing::PrintToString(buffer.flatten()) : "";
    return results;
  }

  /// Checks that both slices do what the kernel does. Returns the unrolled one.
  Case sliced(const Case& subject) {
    Case slice;
    for (const bool unrolls : {false, true}) {
      slice = sliceOf(subject, unrolls, {}).sliced;
      EXPECT_EQ(resultsOf(slice), resultsOf(subject)) << slice.sources[0].text.view();
    }
    return slice;
  }

  std::string textOfSlice(const std::string& text) {
    return std::string(sliced(kernel(text)).sources[0].text.view());
  }

  CheckedBuilder builder;
};

TEST_F(Slices, SpellOnlyCodeForAClangWithoutTheToolkit) {
  Case subject = kernel(R"(
__attribute__((global)) void k(int* in, int* out) {
  asm volatile("// __shared__ fabs(threadIdx) here");
  out[0] = __builtin_fabsf(in[1]);
})");
  subject.sources[0].flags.words = {"-nocudainc"};
  const std::string text(sliced(subject).sources[0].text.view());
  EXPECT_THAT(text, testing::StartsWith("__attribute__((global)) void k("));
  EXPECT_THAT(text, HasSubstr("// __shared__ fabs(threadIdx) here"));
  EXPECT_THAT(text, HasSubstr("__builtin_fabsf("));
}

TEST_F(Slices, DissolveMethodsOperatorsLambdasAndTraits) {
  EXPECT_EQ(textOfSlice(R"(
template <typename T, int N> struct Vec { T items[N]; __device__ T& operator[](int i) { return items[i]; } };
template <typename T> struct Bits { static constexpr int value = 8 * sizeof(T); };
struct Turner {
  int by;
  __device__ explicit Turner(int n) : by(n) {}
  template <typename T> __device__ T turn(T x) const { return x << by | x >> (Bits<T>::value - by); }
};
template <typename F> __device__ void twice(F f) { for (int i = 0; i < 2; ++i) f(i); }
__global__ void k(const unsigned* in, unsigned* out) {
  Vec<unsigned, 2> v;
  twice([&](int i) { v[i] = i ? in[threadIdx.x] : 0; });
  out[threadIdx.x] = Turner(5).turn(v[1]);
})"),
            R"(__global__ void k(unsigned *in, unsigned *out) {
  unsigned v = in[threadIdx.x];
  out[threadIdx.x] = (v << 5) | (v >> 27);
}
)");
}

TEST_F(Slices, WithoutALaunchHoldEachKernelThatCanBeExpressed) {
  Case library = kernel(R"(
template <typename T> __global__ void twice(T* p) { *p += *p; }
template __global__ void twice(int*);
__global__ void indirect(void (*f)()) { f(); }
__global__ void wave(float* p) { *p = __builtin_cosf(*p); })");
  library.launch.reset();
  EXPECT_THAT(std::string(sliceOf(library, /*unrolls=*/false, {}).sliced.sources[0].text.view()),
              testing::AllOf(HasSubstr("void twice(int *p)"), HasSubstr("__builtin_cosf("),
                             Not(HasSubstr("indirect"))));
}

TEST_F(Slices, KeepWhatEachOperationMeans) {
  for (const char* expression :
       {"x / 7 + x % 5 + (x >> 3)", "(unsigned)x / 7 + ((unsigned)x >> 3)",
        "(short)x * (unsigned char)x", "(unsigned short)((unsigned)(unsigned short)x * 65535u)",
        "x < 0 ? -x : x > 9 && x != 3", "(long long)x * x >> 9", "(int)(x * 0.37f) + (x / 3.0 > 1)",
        "!(x * 1.f < 2) + (signed char)~x", "x > 0 && x < 32 ? 1u << x : 0",
        "((char*)in)[threadIdx.x + 1] + (x == -2147483647 - 1)"})
    textOfSlice(
        fmt::format("__global__ void k(int* in, int* out) {{ int x = in[threadIdx.x]; "
                    "out[threadIdx.x] = {}; }}",
                    expression));
}

TEST_F(Slices, NestLoopsBranchesAndJumps) {
  const std::string text = textOfSlice(R"(
struct Pair { int a, b; };
__device__ Pair find(const int* in, int limit) {
  for (int i = 0; i < limit; ++i)
    for (int j = 0; j < limit; ++j) {
      if (j == i) continue;
      if (in[i] + in[j] == 4) return {i, j};
      if (in[j] > 100) break;
    }
  return {-1, -2};
}
__device__ __attribute__((noinline)) int fib(int n) { int a = 0, b = 1; while (n-- > 0) { int c = a; a = b; b += c; } return a; }
__global__ void k(int* in, int* out) {
  const Pair found = find(in, threadIdx.x + 1);
  int sum = 0, n = threadIdx.x;
  for (int i = 0; i < n; ++i) sum += in[i];
  do switch (n) { case 0: sum += 5; case 2: sum += fib(n + 4); break; default: if (found.a > 0) return; } while (--n >= 0);
  out[threadIdx.x] = sum + 10 * found.a + found.b;
})");
  EXPECT_THAT(text, HasSubstr("for ("));
  EXPECT_THAT(text, Not(HasSubstr("struct")));
}

TEST_F(Slices, TypeAPointerThroughWhichOnlyAConstantIsStored) {
  EXPECT_THAT(textOfSlice(R"(
__global__ void k(int* in, int* out) {
  int local[4] = {};
  local[in[threadIdx.x] & 3] = 7;
  out[threadIdx.x] = local[threadIdx.x];
})"),
              HasSubstr("= 7"));
}

TEST_F(Slices, KeepSharedMemoryTablesAndAssembly) {
  EXPECT_THAT(textOfSlice(R"(
__attribute__((constant)) float table[4] = {0.5f, -2, 3e9f};
__global__ void k(int* in, float* out) {
  __attribute__((shared)) struct { int words[4]; } tile;
  tile.words[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  int low, high = 1;
  asm("{ .reg .b32 t; mov.u32 t, %%laneid; add.s32 %0, %2, t; add.s32 %1, %1, %3; }" : "=r"(low), "+r"(high) : "r"(tile.words[3 - threadIdx.x]), "n"(2));
  out[threadIdx.x] = table[threadIdx.x] * low + high;
})"),
              HasSubstr("__constant__ float table[4] = {0.5f, -2.0f, 3000000000.0f, 0.0f};"));
}

TEST_F(Slices, PassTheMembersOfAStructOneByOne) {
  const Argument operands{.type = Element::U8,
                          .bytes = Blob(toBytes(9, 8) + toBytes(-2, 8) + toBytes(0, 8)),
                          .pointers = {{16, 0, 4}}};
  const Case slice = sliced(kernel(R"(
struct Operands { long unused; int scale; const int* data; };
__global__ void k(int*, Operands given, int* out) { out[threadIdx.x] = given.scale * given.data[threadIdx.x % 3]; })",
                                   {operands}));
  EXPECT_THAT(slice.launch->arguments[0], Argument::scalar(-2, Element::I32));
  EXPECT_TRUE(slice.launch->arguments[1].isPointer());
  EXPECT_EQ(slice.launch->parameterCount(), 3);
}

}  // namespace
}  // namespace gpu_reduce
