#include "oracles/toolchain/device_stages.h"

#include <gmock/gmock.h>

namespace gpu_reduce {
namespace {

TEST(DeviceStages, GiveThePtxThatNvccGives) {
  if (findProgram("nvcc").empty())
    GTEST_SKIP() << "needs nvcc";
  DeviceStages stages;
  const Words nvcc{"nvcc", "-arch=sm_90", "-DSCALE=3", "-ptx"};
  for (const std::string& source :
       {readFile("corpus/nvcc/100-800035/k.cu"), std::string(R"(#include <stdint.h>
__global__ void k(float4* p, uint8_t n) { printf("%d", max(n, SCALE)); atomicAdd(&p->x, __shfl_down_sync(~0u, expf(p->y), 1)); })")
                                                     .insert(0, "#include <stdio.h>\n")}) {
    const TemporaryFolder folder;
    writeFile(folder / "k.cu", source);
    Command whole{nvcc, folder.path()};
    whole.words.emplace_back("k.cu");
    ASSERT_TRUE(runToEnd(whole, Seconds(120)).succeeded());
    EXPECT_EQ(stages.compile(nvcc, {}, source, Seconds(120), {}).value_or(Blob()).view(),
              readFile(folder / "k.ptx"));
  }
  EXPECT_FALSE(stages.compile(nvcc, {}, "#include \"own.h\"\n", Seconds(120), {}));
}

}  // namespace
}  // namespace gpu_reduce
