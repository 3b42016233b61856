#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "languages/ptx/interpreter/interpreter.h"
#include "languages/ptx/parser.h"
#include "support/files.h"

namespace gpu_reduce::ptx {
namespace {

using Status = Execution::Status;

Argument file(const fs::path& path) { return Argument::buffer(Blob(readFile(path))); }
Argument zeros(size_t size) { return Argument::buffer(Blob::zeros(size)); }

template <typename T>
Argument scalar(T value) {
  return {.bytes = Blob(std::string(reinterpret_cast<const char*>(&value), sizeof value))};
}

/// The header of a .npy file ends with its first line.
Argument array(const fs::path& path) {
  const std::string content = readFile(path);
  return Argument::buffer(Blob(content.substr(content.find('\n', 10) + 1)));
}

std::vector<float> floatsOf(const std::string& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

Launch fuzzedLaunch(const fs::path& folder) {
  return {.block = {64}, .arguments = {file(folder / "in.bin"), zeros(4096)}};
}

TEST(InterpreterCorpus, ReproducesWhatTheGoodSideOfEachPtxasCaseLeft) {
  for (const fs::directory_entry& entry : fs::directory_iterator("corpus/ptxas")) {
    const fs::path& folder = entry.path();
    const Module module = parse(Blob(readFile(folder / "k.ptx")));
    const Execution execution = interpret(module, fuzzedLaunch(folder));
    ASSERT_EQ(execution.status, Status::Finished) << folder << execution.diagnosis.message;
    EXPECT_TRUE(execution.buffers[1].flatten() == readFile(folder / "recorded/good.arg1.bin"))
        << folder;
    EXPECT_EQ(execution.firstOpen, nullptr) << folder;
    EXPECT_TRUE(execution.unspecified.empty()) << folder;
  }
}

TEST(InterpreterCorpus, ReproducesTritonsRanks) {
  const fs::path folder = "corpus/triton/ranks";
  const Module module = parse(Blob(readFile(folder / "k.ptx")));
  const Argument null = scalar(uint64_t{0});
  const Execution execution = interpret(
      module,
      {"", {4}, {128}, 2048, {array(folder / "in0.npy"), zeros(8192), zeros(4), null, null}});
  ASSERT_EQ(execution.status, Status::Finished) << execution.diagnosis.message;
  EXPECT_TRUE(execution.buffers[1].flatten() == readFile(folder / "recorded/good.arg1.bin"));
  EXPECT_EQ(execution.buffers[2].flatten(), readFile(folder / "recorded/good.arg2.bin"));
  EXPECT_TRUE(execution.unspecified.empty());
}

TEST(InterpreterCorpus, ReproducesTritonsSoftmaxWithinItsTolerance) {
  const fs::path folder = "corpus/triton/softmax";
  const Module module = parse(Blob(readFile(folder / "k.ptx")));
  const Argument null = scalar(uint64_t{0});
  const Execution execution = interpret(
      module,
      {"", {4}, {128}, 16, {array(folder / "in0.npy"), zeros(4000), scalar(250), null, null}});
  ASSERT_EQ(execution.status, Status::Finished) << execution.diagnosis.message;
  const std::vector<float> actual = floatsOf(execution.buffers[1].flatten());
  const std::vector<float> expected = floatsOf(readFile(folder / "recorded/good.arg1.bin"));
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t index = 0; index < actual.size(); ++index)
    EXPECT_NEAR(actual[index], expected[index], 1e-5 * expected[index]) << index;
  EXPECT_NE(execution.firstOpen, nullptr);
}

TEST(InterpreterCorpus, ReproducesWhatAGpuLeftForWarpAndMemoryInstructions) {
  const fs::path folder = "corpus/conformance-warp";
  int count = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != ".ptx")
      continue;
    ++count;
    const std::string expected = readFile(fs::path(entry).replace_extension(".out.bin"));
    const Module module = parse(Blob(readFile(entry)));
    const Execution execution = interpret(
        module, {.block = {64}, .arguments = {file(folder / "in.bin"), zeros(expected.size())}});
    EXPECT_EQ(execution.status, Status::Finished) << entry << execution.diagnosis.message;
    EXPECT_TRUE(execution.buffers[1].flatten() == expected) << entry;

    const fs::path prints = fs::path(entry).replace_extension(".out.txt");
    EXPECT_EQ(std::accumulate(execution.prints.begin(), execution.prints.end(), std::string()),
              fs::exists(prints) ? readFile(prints) : "");
  }
  EXPECT_GT(count, 10);
}

TEST(InterpreterLaunch, PassesAStructAndTouchesOnlyTheEndOfAHugeBuffer) {
  const Module module = parse(Blob(R"(.version 8.0 .target sm_90 .address_size 64
      .entry k(.param .u64 out, .param .align 4 .b8 pair[8]) {
        .reg .b32 %second; .reg .b64 %out, %pair;
        ld.param.u64 %out, [out]; mov.u64 %pair, pair; ld.param.u32 %second, [%pair+4];
        st.global.u32 [%out+0x3ffffffc], %second;
      })"));
  const Execution execution =
      interpret(module, {.arguments = {zeros(1 << 30), {.bytes = Blob("abcdefgh")}}});
  EXPECT_EQ(execution.buffers[0].read((1 << 30) - 4, 4), "efgh");
  EXPECT_EQ(execution.buffers[0].changedPages().size(), 1);
  EXPECT_EQ(interpret(module, {.arguments = {zeros(4)}}).status, Status::Unsupported);
}

}  // namespace
}  // namespace gpu_reduce::ptx
