#include <gtest/gtest.h>

#include "languages/ptx/interpreter/allowed.h"
#include "languages/ptx/operations/real.h"
#include "languages/ptx/parser.h"
#include "support/files.h"

namespace gpu_reduce::ptx {
namespace {

constexpr uint32_t kSchedules = 4;

/// A run of a file's kernel, and what else the ISA allows it to leave.
struct Interpreted {
  Interpreted(const fs::path& path, Launch given, uint32_t variant = 0)
      : module(parse(Blob(readFile(path)))),
        launch(std::move(given)),
        options{.stepLimit = 1 << 26, .variant = variant, .fileName = path.string()},
        execution(interpret(module, launch, options)) {}

  bool finished() const { return execution.status == Execution::Status::Finished; }

  /// How many of a buffer's elements no correct run could leave.
  size_t countWrong(uint32_t argument, std::string_view actual, size_t size) const {
    const AllowedResults allowed(module, launch, options, execution);
    size_t wrong = 0;
    for (size_t at = 0; at < actual.size(); at += size)
      wrong += !allowed.allows(argument, at, actual.substr(at, size));
    return wrong;
  }

  Module module;
  Launch launch;
  Options options;
  Execution execution;
};

Argument emptyBuffer(size_t size) { return Argument::buffer(Blob::zeros(size)); }
Argument integer(uint32_t value) { return Argument::scalar(value, Element::I32); }
Argument nullPointer() { return Argument::scalar(0, Element::U64); }

/// The header of a .npy file ends with its first line.
Argument npyBuffer(const fs::path& path) {
  const std::string content = readFile(path);
  return Argument::buffer(Blob(content.substr(content.find('\n', 10) + 1)));
}

/// That of corpus/hopper-bugs and corpus/conformance-hopper.
Launch clusterLaunch(Blob input, size_t outputBytes) {
  const TensorMap map{.type = 6,
                      .rank = 2,
                      .dimensions = {128, 60},
                      .strides = {256},
                      .box = {64, 8},
                      .swizzle = 3};
  return {.grid = {4},
          .block = {128},
          .arguments = {Argument::buffer(std::move(input)),
                        emptyBuffer(outputBytes),
                        {.bytes = Blob::zeros(TensorMap::kSize),
                         .pointers = {{0, 0}},
                         .tensorMaps = {map}}},
          .cluster = {2}};
}

Interpreted tritonProduct(const fs::path& folder, size_t outputBytes) {
  return {folder / "k.ptx",
          {"",
           {2, 2},
           {128},
           24576,
           {npyBuffer(folder / "in0.npy"), npyBuffer(folder / "in1.npy"), emptyBuffer(outputBytes),
            integer(128), nullPointer(), nullPointer()}}};
}

TEST(HopperCorpus, ReproducesTritonsProductBitForBit) {
  const Interpreted product = tritonProduct("corpus/triton/matmul", 32768);
  ASSERT_TRUE(product.finished()) << product.execution.diagnosis.message;
  EXPECT_TRUE(product.execution.buffers[2].flatten() ==
              readFile("corpus/triton/matmul/recorded/good.arg2.bin"));
  EXPECT_NE(product.execution.firstOpen, nullptr);
}

TEST(HopperCorpus, TellsTheMiscompiledEpilogueFromTheRightOne) {
  const fs::path folder = "corpus/triton/matmul-epilogue";
  const Interpreted product = tritonProduct(folder, 65536);
  ASSERT_TRUE(product.finished()) << product.execution.diagnosis.message;
  EXPECT_TRUE(product.execution.buffers[2].flatten() ==
              readFile(folder / "recorded/good.arg2.bin"));
  EXPECT_GT(product.countWrong(2, readFile(folder / "recorded/bad.arg2.bin"), 4), 0U);
}

TEST(HopperCorpus, AllowsWhatAGpuLeftForTritonsAttention) {
  const fs::path folder = "corpus/triton/attention";
  const Interpreted attention(
      folder / "k.ptx",
      {"",
       {2},
       {128},
       57344,
       {npyBuffer(folder / "in0.npy"), npyBuffer(folder / "in1.npy"), npyBuffer(folder / "in2.npy"),
        emptyBuffer(16384), integer(128), nullPointer(), nullPointer()}});
  ASSERT_TRUE(attention.finished()) << attention.execution.diagnosis.message;
  EXPECT_EQ(attention.countWrong(3, readFile(folder / "recorded/good.arg3.bin"), 2), 0U);
}

TEST(HopperCorpus, MultipliesThroughTensorMapsThatTritonMakesOnTheDevice) {
  constexpr size_t kRows = 80, kColumns = 32, kDepth = 112;
  const auto entry = [](size_t row, size_t k) {
    return static_cast<double>((row * 5 + k * k) % 7) - 3;
  };
  std::string factor, expected;
  for (size_t row = 0; row < kRows; ++row) {
    for (size_t k = 0; k < kDepth; ++k)
      factor += toBytes(kHalf.encode(entry(row, k)), 2);
    for (size_t column = 0; column < kColumns; ++column) {
      double sum = 0;
      for (size_t k = 0; k < kDepth; ++k)
        sum += entry(row, k) * entry(column, k);
      expected += toBytes(kHalf.encode(sum), 2);
    }
  }
  const Argument matrix = Argument::buffer(Blob(factor));
  const Interpreted product(
      "corpus/triton/device-descriptors/k.ptx",
      {"",
       {},
       {128},
       16400,
       {matrix, matrix, emptyBuffer(expected.size()), integer(kRows), integer(kColumns),
        integer(kDepth), emptyBuffer(384), nullPointer()}});
  ASSERT_TRUE(product.finished()) << product.execution.diagnosis.message;
  EXPECT_TRUE(product.execution.buffers[2].flatten() == expected);
  EXPECT_EQ(product.execution.unspecified, (std::vector<BufferRange>{{6, 0, 384}}));
}

TEST(HopperCorpus, GivesTheBitsThatAGpuGaveForEachForm) {
  const fs::path folder = "corpus/conformance-hopper";
  const Launch launch = clusterLaunch(Blob(readFile(folder / "in.bin")), 262144);
  for (const std::string name : {"bulk-copy", "cluster", "wgmma", "wmma"}) {
    const Interpreted forms(folder / (name + ".ptx"), launch);
    ASSERT_TRUE(forms.finished()) << forms.execution.diagnosis.message;
    EXPECT_TRUE(forms.execution.unspecified.empty()) << name;
    EXPECT_TRUE(forms.execution.buffers[1].flatten() == readFile(folder / (name + ".out.bin")))
        << name;
  }
}

TEST(HopperBugs, AStoreThatOutlivesItsBlockIsOnlyTolerated) {
  const Module module = parse(Blob(R"(.version 8.0 .target sm_90 .address_size 64
      .entry k(.param .u64 out) {
        .reg .b64 %out; .shared .align 16 .b8 tile[16];
        ld.param.u64 %out, [out]; st.shared.v2.u64 [tile], {1, 2}; fence.proxy.async;
        cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 16;
      })"));
  const Execution execution = interpret(module, {.arguments = {emptyBuffer(16)}});
  EXPECT_EQ(execution.status, Execution::Status::Finished);
  ASSERT_EQ(execution.idioms.size(), 1);
  EXPECT_EQ(execution.idioms.begin()->first, Idiom::InFlightAtExit);
}

TEST(HopperBugs, EachIsNamedAndNoTwinIsAccusedUnderAnySchedule) {
  const Launch launch = clusterLaunch(Blob::zeros(16384), 4096);
  int count = 0;
  for (const fs::directory_entry& folder : fs::directory_iterator("corpus/hopper-bugs")) {
    if (!folder.is_directory())
      continue;
    ++count;
    const Interpreted first(folder.path() / "bug.ptx", launch);
    EXPECT_TRUE(
        first.module.text.view().starts_with("// rule: " + first.execution.diagnosis.rule + "\n"))
        << folder << first.execution.diagnosis.message;
    for (uint32_t variant = 0; variant < kSchedules; ++variant) {
      EXPECT_EQ(Interpreted(folder.path() / "bug.ptx", launch, variant).execution.status,
                Execution::Status::Undefined)
          << folder << variant;
      const Interpreted twin(folder.path() / "fixed.ptx", launch, variant);
      EXPECT_TRUE(twin.finished()) << twin.execution.diagnosis.message;
      EXPECT_TRUE(twin.execution.idioms.empty()) << folder;
    }
  }
  EXPECT_GE(count, 15);
}

}  // namespace
}  // namespace gpu_reduce::ptx
