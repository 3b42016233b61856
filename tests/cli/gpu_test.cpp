#include "oracles/execution/gpu/gpu.h"

#include "oracles/toolchain/families.h"
#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::HasSubstr;

class OnGpu : public CommandTest {
 protected:
  void SetUp() override {
    static const gpu::Presence gpu = gpu::Gpu().presence({});
    if (!gpu || findProgram("ptxas").empty())
      GTEST_SKIP() << "needs a GPU and ptxas: " << (gpu ? "ptxas is missing" : gpu.absence);
  }

  std::string messageFor(std::string_view fault) const {
    writeCase(kernel(kSquare), kLaunch + sidesWith(fault, "gpu"));
    return check("case")["message"];
  }

  /// An instruction that the interpreter lacks, and that does nothing.
  static constexpr const char* kUnknown = "pmevent 1;\n";
  static constexpr const char* kPtxas =
      "[good]\ncompile = \"ptxas -arch=sm_90 -O0\"\n[bad]\ncompile = \"ptxas -arch=sm_90 -O3\"\n";
};

TEST_F(OnGpu, TheDriversJitAgreesWithTheInterpreter) {
  writeCase(kernel(kSquare),
            std::string(kLaunch) + "[good]\nrun = \"interpreter\"\n[bad]\nrun = \"gpu\"\n");
  const auto json = check("case");
  EXPECT_EQ(json["verdict"], "agree");
  EXPECT_EQ(json["wrong"], "none");
}

TEST_F(OnGpu, RestoresAndComparesALargeBufferOnTheDevice) {
  writeCase(kernel("ld.global.u32 %y, [%rd0+5000000]; add.u32 %y, %y, %x;\n"
                   "st.global.u32 [%rd0+5000000], %y; st.global.u32 [%rd0+20000000], %y;"),
            substitute(kLaunch, "4096", "20000256") + kPtxas);
  EXPECT_EQ(check("case")["wrong"], "none");
}

TEST_F(OnGpu, GivesEachRunAFreshHeap) {
  NEEDS("nvcc");
  write("case/k.cu", "__global__ void k(int* p) { *p = malloc(5 << 20) != nullptr; }\n");
  write("case/case.toml",
        "sources = ['k.cu']\nlaunch = { block = 1, args = [{ zeros = 4 }] }\n"
        "good.compile = 'nvcc -arch=sm_90 -G'\nbad.compile = 'nvcc -arch=sm_90 -G -DBAD'\n");
  EXPECT_EQ(check("case")["verdict"], "agree");
}

TEST_F(OnGpu, IndexesAnArrayAsPtxasDoes) {
  writeCase(kernel("and.b32 %r0, %t, 4; ld.const.u32 %y, tab[%r0]; ld.const.u32 %r1, "
                   "tab[1];\nadd.u32 %y, %y, %r1;",
                   ".const .u32 tab[8] = {1, 2, 3, 4, 5, 6, 7, 8};"),
            std::string(kLaunch) + kPtxas);
  EXPECT_EQ(check("case")["wrong"], "none");
}

TEST_F(OnGpu, PutsABufferAtItsAddress) {
  writeCase(kernel(kSquare), R"([launch]
block = 64
args = [{ u64 = 0x7f3400200100 }, { zeros = 256 }]
memory = [{ file = "in.bin", address = 0x7f3400200000 }]
)" + sidesWith("square", "gpu"));
  EXPECT_EQ(check("case")["wrong"], "bad");
  gpuReduce({"report", "case", "-o", "report"});
  EXPECT_THAT(read("report/report.md"), HasSubstr("showed the bug"));
}

TEST_F(OnGpu, NamesHowTheBadSideEnds) {
  EXPECT_THAT(messageFor("trap"), HasSubstr("a trap"));
  EXPECT_THAT(messageFor("overrun"), HasSubstr("outside the 4096 bytes of argument 1"));
  EXPECT_THAT(messageFor("slow"), HasSubstr("hangs"));
}

TEST_F(OnGpu, ReplacesTheWorkerAndKeepsTheSameError) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("wild", "gpu"));
  const auto result = reduce();
  EXPECT_THAT(result["message"].get<std::string>(), HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_LE(result["reduced"]["instructions"], 6);
}

TEST_F(OnGpu, ReducesAMismatchThatShowsInOneRunOfThree) {
  writeCase(readFile("corpus/ptxas/150-379/k.ptx"),
            substitute(std::string(kLaunch) + kPtxas, R"("ptxas -arch=sm_90 -O3")",
                       R"(["./miscompile sometimes {in} {out}", "ptxas -arch=sm_90 -O0"])"));
  const auto result = reduce();
  EXPECT_LT(result["rate"], 0.8);
  EXPECT_LE(result["reduced"]["instructions"], 8);
}

TEST_F(OnGpu, ComparesPrintsInAnyOrder) {
  const std::string printer =
      kernel(std::string(kSquare) + R"(
    { .local .align 4 .b8 values[4]; .param .b64 format; .param .b64 list; .param .b32 status;
      st.local.u32 [values], %y; mov.u32 %y, 0;
      cvta.global.u64 %rd2, text; st.param.b64 [format], %rd2;
      cvta.local.u64 %rd2, values; st.param.b64 [list], %rd2;
      call (status), vprintf, (format, list); })",
             ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 v);\n"
             ".global .b8 text[4] = {37, 100, 10, 0};");
  writeCase(printer, kLaunch + sidesWith("none", "gpu"));
  EXPECT_EQ(check("case")["wrong"], "none");
  writeCase(printer, kLaunch + sidesWith("square", "gpu"));
  const auto result = reduce();
  EXPECT_EQ(result["message"], "the sides print different text");
  EXPECT_EQ(result["reduced"]["threads"], 1);
}

TEST_F(OnGpu, RecordsValuesWhereTheInterpreterCannot) {
  writeCase(kernel(std::string(kUnknown) + kSquare), kLaunch + sidesWith("square", "gpu"));
  EXPECT_NE(check("case")["validity"], "interpreted");
  const auto result = reduce();
  EXPECT_EQ(result["validity"], "interpreted");
  EXPECT_EQ(result["reduced"]["instructions"], 5);
}

TEST_F(OnGpu, BlamesAnUninterpretedKernelForItsOverrun) {
  writeCase(kernel(std::string(kUnknown) + "mov.u32 %y, 1; st.global.u32 [%rd0+4096], %x;"),
            std::string(kLaunch) + kPtxas);
  EXPECT_EQ(check("case")["rule"], "out-of-bounds");
}

TEST_F(OnGpu, DoubtsAnUninterpretedKernelThatReadsUnsetSharedMemory) {
  writeCase(kernel(std::string(kUnknown) + "ld.volatile.shared.u32 %y, [tile];",
                   ".shared .align 4 .b8 tile[4];"),
            std::string(kLaunch) + kPtxas);
  const auto json = check("case");
  EXPECT_EQ(json["validity"], "unchecked");
  EXPECT_THAT(json.dump(), HasSubstr("memory"));
}

}  // namespace
}  // namespace gpu_reduce
