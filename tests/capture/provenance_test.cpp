#include "capture/provenance.h"

#include <gmock/gmock.h>

#include "capture/image.h"
#include "capture/triton.h"
#include "capture/xla.h"
#include "tests/capture/device.h"

namespace gpu_reduce::capture {
namespace {

using testing::HasSubstr;

TEST(TritonCache, GivesThePtxBesideTheSameCubinWithItsConfiguration) {
  const TemporaryFolder cache;
  for (const std::string key : {"one", "two"}) {
    writeFile(cache / key / "k.cubin", "\177ELF" + key);
    writeFile(cache / key / "k.ptx", key);
  }
  writeFile(cache / "two/k.json", R"({"triton_version": "3.6.0", "enable_fp_fusion": false,
    "ptx_options": null, "num_warps": 4, "num_stages": 2, "num_ctas": 1})");
  writeFile(cache / "tuned/k.autotune.json", R"({"configs_timings": [
    [{"kwargs": {"TILE": 32}, "num_warps": 4, "num_stages": 2, "num_ctas": 1}, [0.7]],
    [{"kwargs": {"TILE": 64}, "num_warps": 4, "num_stages": 2, "num_ctas": 1}, [0.5]]]})");
  EXPECT_EQ(findInTritonCache(cache.path(), "k", "\177ELFone")->description, "Triton");
  EXPECT_FALSE(findInTritonCache(cache.path(), "k", "\177ELFsix"));
  const std::optional<TritonKernel> two = findInTritonCache(cache.path(), "k", "\177ELFtwo");
  EXPECT_EQ(two->ptx, "two");
  EXPECT_EQ(two->ptxasOptions, Words{"--fmad=false"});
  EXPECT_EQ(two->description, "Triton 3.6.0 with TILE=64, num_warps=4, num_stages=2, num_ctas=1");
}

TEST(XlaTuning, LastsWhileAModuleIsBeingOptimised) {
  const TemporaryFolder dumps;
  FakeDevice device;
  device.environment["XLA_FLAGS"] = fmt::format("--xla_dump_to='{}'", dumps.path().native());
  PausedLaunch own = device.pause("", {}, 1);
  const PausedLaunch other = own;
  own.kernel = "_ZN15stream_executor3gpu22RepeatBufferKernelImplEPcll";
  XlaTuning tuning;
  writeFile(dumps / "module_0007.jit_f.before_optimizations.txt", "");
  EXPECT_FALSE(tuning.owns(other));
  EXPECT_TRUE(tuning.owns(own));
  EXPECT_TRUE(tuning.owns(other));
  writeFile(dumps / "module_0007.jit_f.sm_9.0a_gpu_after_optimizations.txt", "");
  EXPECT_FALSE(tuning.owns(other));
}

class ProvenanceOfCode : public testing::Test {
 protected:
  void SetUp() override {
    if (findProgram("nvcc").empty())
      GTEST_SKIP() << "nvcc is not on the PATH";
  }

  std::string nvcc(int stored, Words flags) const {
    writeFile(folder / "k.cu",
              fmt::format("extern \"C\" __global__ void k(int* out) {{ *out = {}; }}", stored));
    flags.insert(flags.begin(), {"nvcc", "k.cu", "-o", "built"});
    EXPECT_TRUE(runToEnd({flags, folder.path()}, Seconds(60)).succeeded());
    return readFile(folder / "built");
  }

  std::optional<Provenance> find(const std::string& image) {
    return provenances.find(device.pause(image, {}, 1), image, codeIn(image, 90));
  }

  const TemporaryFolder folder;
  FakeDevice device;
  Provenances provenances{{}};
};

TEST_F(ProvenanceOfCode, OlderPtxIsInDoubtUntilItMakesTheSameCode) {
  const std::string fatbin =
      nvcc(1, {"-fatbin", "-Xptxas=-O1", "-gencode=arch=compute_80,code=[sm_90,compute_80]"});
  std::optional<Provenance> found = find(fatbin);
  EXPECT_THAT(found->doubt, HasSubstr("for sm_80"));
  provenances.reproduce(*found, "k", codeIn(nvcc(2, {"-cubin", "-arch=sm_90"}), 90));
  EXPECT_NE(found->doubt, "");
  provenances.reproduce(*found, "k", codeIn(fatbin, 90));
  EXPECT_EQ(found->doubt, "");
}

}  // namespace
}  // namespace gpu_reduce::capture
