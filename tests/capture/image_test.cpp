#include "capture/image.h"

#include <gmock/gmock.h>

#include "capture/kernel.h"
#include "oracles/execution/symbols.h"
#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::capture {
namespace {

using testing::HasSubstr;

constexpr const char* kSource = "corpus/triton/softmax/k.ptx";

class Image : public testing::Test {
 protected:
  void SetUp() override {
    if (findProgram("nvcc").empty())
      GTEST_SKIP() << "nvcc is not on the PATH";
  }

  std::string nvcc(std::vector<std::string> words, const fs::path& source = kSource) const {
    words.insert(words.begin(), {"nvcc", source, "-o", folder / "image"});
    const Finished finished = runToEnd({words}, Seconds(60));
    EXPECT_TRUE(finished.succeeded()) << finished.errors;
    return readFile(folder / "image");
  }

  TemporaryFolder folder;
};

TEST_F(Image, AFatbinNamesTheKernelThatAnotherCompilerNamesOtherwise) {
  writeFile(folder / "k.cu",
            "namespace { __global__ void k(int* p) { *p = 1; } }\n"
            "void* used = reinterpret_cast<void*>(k);\n");
  for (const std::string code : {"compute_90", "[compute_90,sm_90]"}) {
    const Blob fatbin(nvcc({"-fatbin", "-gencode=arch=compute_90,code=" + code}, folder / "k.cu"));
    EXPECT_THAT(withSymbols({.kernel = "_ZN12_GLOBAL__N_11kEPi"}, symbolsOf(fatbin)).kernel,
                HasSubstr("_k_cu_"));
  }
}

TEST_F(Image, AFatbinGivesItsPtxHoweverItIsCompressed) {
  for (const char* mode : {"none", "speed", "size"}) {
    const std::string fatbin =
        nvcc({"-fatbin", "-gencode", "arch=compute_90a,code=compute_90a", "-compress-mode", mode});
    const std::optional<std::string> text = findPtx(fatbin, "softmax", 90);
    ASSERT_TRUE(text) << mode;
    EXPECT_EQ(Kernel(Blob(*text), "softmax").function.instructions.size(),
              Kernel(Blob(readFile(kSource)), "softmax").function.instructions.size());
    EXPECT_EQ(findPtx(fatbin, "soft", 90), std::nullopt);
    EXPECT_EQ(findPtx(fatbin, "softmax", 80), std::nullopt);
    EXPECT_EQ(findPtx(fatbin.substr(0, 100), "softmax", 90), std::nullopt);
  }
}

TEST_F(Image, MachineCodeAloneGivesNone) {
  writeFile(folder / "k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }");
  const std::string fatbin =
      nvcc({"-fatbin", "-gencode", "arch=compute_90,code=sm_90"}, folder / "k.ptx");
  EXPECT_EQ(findPtx(fatbin, "k", 90), std::nullopt);
}

TEST_F(Image, ACubinWithLineInformationGivesPtxThatBuilds) {
  const std::string cubin = nvcc({"-cubin", "-arch=sm_90a", "-lineinfo"});
  writeFile(folder / "k.ptx", findPtx(cubin, "softmax", 90).value_or(""));
  const Finished ptxas = runToEnd({{"ptxas", "-arch=sm_90a", "k.ptx"}, folder.path()}, Seconds(60));
  EXPECT_TRUE(ptxas.succeeded()) << ptxas.errors;
}

}  // namespace
}  // namespace gpu_reduce::capture
