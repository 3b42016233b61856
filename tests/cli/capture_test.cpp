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
  EXPECT_EQ(finished.errors, "finished\n");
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

using CaptureOnGpu = CommandTest;

TEST_F(CaptureOnGpu, ReplaysGiveWhatTheApplicationPrints) {
  if (!gpu::Gpu().presence({}) || findProgram("nvcc").empty() ||
      !fs::exists(workerProgram("gpu-reduce-capture.so")))
    GTEST_SKIP() << "needs a GPU and nvcc, and a build with CUDA's headers";
  const auto run = [&](const Words& words) {
    return runToEnd({words, folder.path()}, Seconds(120));
  };
  run({"nvcc", fs::absolute("corpus/applications/pointers.cu"), "-o", "app"});
  const std::string printed = run({"./app"}).output;
  for (const auto& [name, buffer] : {std::pair("fill", 0), {"weigh", 1}, {"combine", 2}}) {
    const Finished captured = gpuReduce({"capture", "--kernel", name, "-o", name, "--", "./app"});
    ASSERT_EQ(captured.exit.code, 0) << captured.errors;
    gpuReduce({"run", name, "--side", "bad", "-o", "results"});
    const std::string results = read(fmt::format("results/arg{}.bin", buffer));
    uint32_t sum = 0;
    for (size_t i = 0; i < 64; ++i)
      sum += toBits(results.substr(4 * i, 4));
    EXPECT_THAT(printed, HasSubstr(fmt::format("{} {}\n", name, sum)));
  }
}

}  // namespace
}  // namespace gpu_reduce
