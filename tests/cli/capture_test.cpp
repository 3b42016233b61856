#include "oracles/execution/gpu/gpu.h"
#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Capture : public CommandTest {
 protected:
  void SetUp() override {
    if (!fs::exists(application))
      GTEST_SKIP() << "it was built without CUDA's headers";
    write("copy.ptx", kernel("mov.b32 %y, %x;"));
    write("square.ptx", kernel(kSquare));
    write("race.ptx", kernel(kSquare + std::string("ld.param.u64 %rd0, [out];")));
    write("opaque.cubin", "machine code");
    write("miscompile", readFile("corpus/faulty/miscompile"), /*executable=*/true);
  }

  Finished capture(Words flags, const Words& modules) const {
    flags.insert(flags.begin(), {"capture", "-o", "case", "--good", "cp {in} {out}", "--bad",
                                 "./miscompile square {in} {out}"});
    flags.insert(flags.end(), {"--", application});
    flags.insert(flags.end(), modules.begin(), modules.end());
    return gpuReduce(flags);
  }

  const fs::path application = workerProgram("") / "../../tests/mock_cuda/mock_application";
};

TEST_F(Capture, ListsTheLaunchesApartFromTheOutputOfTheApplication) {
  const Finished finished = capture({"--list"}, {"copy.ptx", "opaque.cubin"});
  EXPECT_EQ(finished.exit.code, 0);
  EXPECT_THAT(finished.output, ContainsRegex("1 +1,1,1 +64,1,1 +0 +yes +k\n +2 .* no +k\n$"));
  EXPECT_THAT(finished.errors, HasSubstr("finished\n"));
  EXPECT_THAT(finished.errors, HasSubstr("older than CUDA 12.4, so only kernels with PTX"));
}

TEST_F(Capture, RecordsTheChosenLaunchAndEndsTheApplication) {
  const Finished finished = capture({"--launch", "2"}, {"square.ptx", "copy.ptx", "copy.ptx"});
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  EXPECT_THAT(finished.output, Not(HasSubstr("finished")));
  EXPECT_EQ(read("case/k.ptx"), read("copy.ptx"));
  EXPECT_EQ(read("case/in0.bin").size(), 256);
  EXPECT_EQ(read("case/in0.bin").substr(0, 2), "\xe8\x03");
  EXPECT_EQ(check("case")["verdict"], "agree");
}

TEST_F(Capture, TheFirstMismatchReduces) {
  const Finished finished =
      capture({"--first-mismatch"}, {"opaque.cubin", "copy.ptx", "square.ptx", "copy.ptx"});
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  EXPECT_THAT(finished.errors, HasSubstr("recorded launch 3 (k), after 1 that agree and 1 skip"));
  EXPECT_EQ(reduce()["wrong"], "bad");
}

TEST_F(Capture, WithoutAMismatchNothingIsWritten) {
  const Finished finished = capture({"--first-mismatch"}, {"copy.ptx", "race.ptx"});
  EXPECT_EQ(finished.exit.code, 1) << finished.errors;
  EXPECT_THAT(finished.errors, ContainsRegex("skipped launch 2 .*race"));
  EXPECT_FALSE(fs::exists(folder / "case"));
}

TEST_F(Capture, HasThePtxOfNvrtcAndNvJitLink) {
  const fs::path nvcc = findProgram("nvcc");
  const std::string libraries = fs::weakly_canonical(nvcc).parent_path() / "../lib64";
  if (nvcc.empty() || !fs::exists(libraries + "/libnvJitLink.so"))
    GTEST_SKIP() << "needs nvcc, NVRTC and nvJitLink";
  ASSERT_TRUE(runToEnd({{"nvcc", fs::absolute("corpus/applications/jit.cpp"), "-o", "jit",
                         "-lnvrtc", "-lnvJitLink", "-Xlinker=-rpath," + libraries},
                        folder.path()},
                       Seconds(120))
                  .succeeded());
  for (const std::string number : {"1", "2", "3"}) {
    const Finished finished =
        gpuReduce({"capture", "-o", number, "--good", "cp {in} {out}", "--bad", "cp {in} {out}",
                   "--", "sh", "-c", "./jit && exec \"$0\" $1.cubin", application, number});
    ASSERT_EQ(finished.exit.code, 0) << finished.errors;
    EXPECT_THAT(read(number + "/k.ptx"), HasSubstr(number + "001;"));
  }
}

TEST_F(Capture, HasThePtxThatAProgramGivesToPtxas) {
  NEEDS("ptxas");
  const Finished finished = gpuReduce(
      {"capture", "-o", "case", "--good", "cp {in} {out}", "--bad", "cp {in} {out}", "--", "sh",
       "-c", "ptxas square.ptx -o code -arch=sm_90 && exec \"$0\" code", application});
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  EXPECT_EQ(read("case/k.ptx"), read("square.ptx"));
}

TEST_F(Capture, ExplainsWhatItCannotRecord) {
  const auto refusal = [&](const Words& flags, const Words& modules) {
    const Finished finished = capture(flags, modules);
    EXPECT_EQ(finished.exit.code, 2);
    return finished.errors;
  };
  EXPECT_THAT(refusal({}, {"opaque.cubin"}), HasSubstr("without PTX for sm_90. Rebuild"));
  EXPECT_THAT(refusal({}, {}), HasSubstr("launched no kernel"));
  EXPECT_THAT(refusal({"--launch", "2"}, {"copy.ptx"}), HasSubstr("no launch 2, only 1"));
  EXPECT_THAT(refusal({"--kernel", "^x"}, {"copy.ptx"}), HasSubstr("matches none of the 1"));
  EXPECT_THAT(refusal({"--kernel", "("}, {"copy.ptx"}), HasSubstr("no regular expression"));
  EXPECT_THAT(gpuReduce({"capture", application}).errors, HasSubstr("after '--'"));
  EXPECT_THAT(gpuReduce({"capture", "--list", "--", "env", "MOCK_PROFILER=1", application}).errors,
              HasSubstr("without a profiler"));
}

class CaptureOnGpu : public CommandTest {
 protected:
  void SetUp() override {
    if (!gpu::Gpu().presence({}) || findProgram("nvcc").empty() ||
        !fs::exists(workerProgram("gpu-reduce-capture.so")))
      GTEST_SKIP() << "needs a GPU and nvcc, and a build with CUDA's headers";
    fs::copy("corpus/applications", folder.path(), fs::copy_options::recursive);
  }

  std::string shell(const std::string& line) const {
    return runToEnd({{"sh", "-c", line}, folder.path()}, Seconds(120)).output;
  }

  /// Captures each kernel of ./app. The sum of one of its buffers is what the program prints.
  void expectReplays(const Words& kernels) const {
    const std::string printed = shell("./app");
    for (const std::string& name : kernels) {
      const Finished captured = gpuReduce({"capture", "--kernel", name, "-o", name, "--", "./app"});
      ASSERT_EQ(captured.exit.code, 0) << captured.errors;
      gpuReduce({"run", name, "--side", "bad", "-o", name + ".run"});
      std::vector<testing::Matcher<std::string>> sums;
      for (const std::string& file : namesIn(name + ".run")) {
        const std::string results = read(fs::path(name + ".run") / file);
        uint32_t sum = 0;
        for (size_t at = 0; at < std::min<size_t>(256, results.size()); at += 4)
          sum += toBits(results.substr(at, 4));
        sums.push_back(HasSubstr(fmt::format("{} {}\n", name, sum)));
      }
      EXPECT_THAT(printed, testing::AnyOfArray(sums)) << read(name + "/case.toml");
    }
  }
};

TEST_F(CaptureOnGpu, ReplaysPointersInStructsMemoryAndVariables) {
  shell("nvcc pointers.cu -o app");
  expectReplays({"fill", "weigh", "combine", "walk"});
}

TEST_F(CaptureOnGpu, ReplaysGraphsAndCooperativeLaunchesWithTheirLimits) {
  shell("nvcc launches.cu -o app");
  expectReplays({"triple", "mirror"});
  gpuReduce({"capture", "--kernel", "hoard", "-o", "hoard", "--", "./app"});
  gpuReduce({"run", "hoard", "--side", "bad", "-o", "results"});
  EXPECT_EQ(toBits(read("results/arg0.bin").substr(0, 4)), 3 * 63 + 1 + 1000);
}

TEST_F(CaptureOnGpu, ReplaysUnitsThatWereCompiledApart) {
  shell("nvcc -rdc=true linked/main.cu linked/scale.cu -o app");
  expectReplays({"spread"});
}

TEST_F(CaptureOnGpu, NarrowsToALambdaThatCallsIntoAnotherUnit) {
  write("case/mix.cu", R"(__device__ unsigned mix(unsigned a, unsigned b) {
  asm("bfi.b32 %0, %1, %0, 1, 32;" : "+r"(b) : "r"(a));
  return b;
})");
  write("case/main.cu", R"(#include <cstdio>
__device__ unsigned mix(unsigned a, unsigned b);
namespace { template <class F> __global__ void each(F f) { f(threadIdx.x); } }
int main() {
  unsigned *p, last;
  cudaMalloc(&p, 32);
  each<<<1, 8>>>([=] __device__(int i) { p[i] = 77 * i; });
  each<<<1, 8>>>([=] __device__(int i) { p[i] = mix(p[i], i); });
  cudaMemcpy(&last, p + 7, 4, cudaMemcpyDeviceToHost);
  printf("%u\n", last);
})");
  write("case/case.toml",
        fmt::format(
            R"(sources = ["main.cu", "mix.cu"]
good.compile = "{0} -Xptxas -O0"
bad.compile = "{0}")",
            "nvcc -rdc=true --extended-lambda -gencode arch=compute_90,code=[sm_90,compute_90]"));
  const Finished finished = gpuReduce({"reduce", "case", "-o", "out"});
  if (finished.exit.code == 1)
    GTEST_SKIP() << "this ptxas does not have the bug";
  EXPECT_THAT(finished.errors, HasSubstr("going on with that kernel of main.cu"));
  EXPECT_EQ(check("out")["validity"], "interpreted");
  EXPECT_THAT(namesIn("out"), Not(testing::Contains("mix.cu")));
}

TEST_F(CaptureOnGpu, NamesTheKernelByAGoodBuildAndFindsItsSource) {
  write(
      "CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.20)\nproject(app CUDA)\nadd_executable(app pointers.cu)\n");
  const std::string cmake =
      "cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_CUDA_ARCHITECTURES=native ";
  shell(cmake + "-B good -DCMAKE_CUDA_FLAGS=-Xptxas=-O0 && make -C good & " + cmake +
        "-B bad && make -C bad; wait");
  if (shell("good/app") == shell("bad/app"))
    GTEST_SKIP() << "this ptxas does not have the bug";
  const Words capture{"capture", "--first-mismatch", "--against", "good/app", "-o", "case"};
  Words words = capture;
  words.insert(words.end(), {"--", "bad/app"});
  EXPECT_THAT(gpuReduce(words).output, HasSubstr("launch 3 (combine(Operands)) is the first"));
  words.insert(words.end() - 2, {"--project", "."});
  const Finished finished = gpuReduce(words);
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  EXPECT_EQ(reduce({"--report"})["validity"], "interpreted");
  EXPECT_THAT(read("out/pointers.cu"), Not(HasSubstr("Operands")));
}

TEST_F(CaptureOnGpu, ReportsALaunchThatIsNotPlain) {
  shell("nvcc pointers.cu -o app");
  if (gpuReduce({"capture", "--first-mismatch", "--kernel", "walk", "-o", "case", "--", "./app"})
          .exit.code == 1)
    GTEST_SKIP() << "this ptxas does not have the bug";
  gpuReduce({"report", "case", "-o", "report"});
  EXPECT_THAT(read("report/report.md"), HasSubstr("showed the bug"));
}

}  // namespace
}  // namespace gpu_reduce
