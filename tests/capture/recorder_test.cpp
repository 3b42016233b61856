#include <gmock/gmock.h>

#include "languages/ptx/link.h"
#include "oracles/judge/judge.h"
#include "support/error.h"
#include "tests/capture/device.h"

namespace gpu_reduce::capture {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<uint32_t>;

/// In the body, `at` is four times the number of the thread.
std::string kernel(std::string_view parameters, std::string_view body,
                   std::string_view before = "") {
  return fmt::format(R"(.version 8.0
.target sm_80
.address_size 64
{}
.visible .entry k({}) {{
  .reg .pred q;
  .reg .b32 x, y;
  .reg .b64 at, a, b, c;
  mov.u32 x, %tid.x;
  mul.wide.u32 at, x, 4;
  {}
  ret;
}})",
                     before, parameters, body);
}

constexpr std::string_view kThreePointers = ".param .u64 p0, .param .u64 p1, .param .u64 p2";
constexpr std::string_view kLoadThree =
    "ld.param.u64 a, [p0]; ld.param.u64 b, [p1]; ld.param.u64 c, [p2];";
constexpr std::string_view kAdd = R"(
  add.s64 a, a, at; add.s64 b, b, at; add.s64 c, c, at;
  ld.global.u32 x, [a]; ld.global.u32 y, [b]; add.u32 x, x, y; st.global.u32 [c], x;)";

class RecordedLaunch : public testing::Test {
 protected:
  void record(const std::string& ptx, const std::vector<std::string>& parameters) {
    Recorder recorder(interpreted(), std::nullopt, std::make_shared<gpu::Pool>(), {});
    recorded = recorder.caseOf(*recorder.record(device.pause(ptx, parameters, 2)));
    EXPECT_THAT(text(), HasSubstr(ptx.substr(ptx.find(".visible")))) << "the code has changed";
  }

  std::string text() const { return std::string(recorded.sources[0].text.view()); }

  /// The buffers after a run.
  std::vector<Words> results() const {
    const Outcome outcome =
        KernelHarness(*recorded.setup).run(recorded, recorded.setup->good, {}, {});
    EXPECT_TRUE(outcome.finished()) << describeEnding(outcome) << text();
    std::vector<Words> buffers;
    for (size_t i = 0; i < outcome.buffers.size(); ++i) {
      if (!recorded.launch->arguments[i].isBuffer)
        continue;
      const std::string bytes = outcome.buffers[i].flatten();
      bytes.copy(reinterpret_cast<char*>(buffers.emplace_back(bytes.size() / 4).data()),
                 bytes.size());
    }
    return buffers;
  }

  FakeDevice device;
  uint64_t pool = device.allocate(uint64_t{8} << 30);
  Case recorded;
};

TEST_F(RecordedLaunch, CutsTensorsOutOfAPoolAndLeavesTheCodeAlone) {
  const std::string ptx = kernel(kThreePointers, fmt::format("{}{}", kLoadThree, kAdd));
  record(ptx, {pack(pool + 512), pack(pool + 1024), pack(pool + (1 << 30))});
  EXPECT_EQ(text(), ptx);
  EXPECT_THAT(results(), ElementsAre(Words{128, 129}, Words{256, 257}, Words{384, 386}));
  EXPECT_TRUE(recorded.launch->isPlain());
  EXPECT_LE(device.bytesRead, 8 << 20);
}

TEST_F(RecordedLaunch, OverlappingArgumentsShareABuffer) {
  record(kernel(kThreePointers, fmt::format("{}{}", kLoadThree, kAdd)),
         {pack(pool), pack(pool + 4), pack(pool + 12)});
  EXPECT_THAT(results(), ElementsAre(Words{0, 1, 2, 1, 3}));
}

TEST_F(RecordedLaunch, PointersOfAStructBecomeRelocations) {
  const std::string loads = "ld.param.v2.u64 {a, b}, [s]; ld.param.u64 c, [s+24];";
  record(kernel(".param .align 16 .b8 s[32]", loads + std::string(kAdd)),
         {bytesOf<uint64_t>({pool + 512, pool + 4, 7, device.allocate(8)})});
  EXPECT_EQ(recorded.launch->arguments[0].bytes.view(), bytesOf<uint64_t>({0, 0, 7, 0}));
  EXPECT_THAT(results(), ElementsAre(Words{0, 1, 2}, Words{128, 129}, Words{129, 131}));
}

TEST_F(RecordedLaunch, KeepsTheDistanceBetweenPointersWhereItMatters) {
  record(kernel(kThreePointers, fmt::format("{} sub.s64 a, b, a; cvt.u32.u64 x, a;"
                                            "add.s64 c, c, at; st.u32 [c], x;",
                                            kLoadThree)),
         {pack(pool), pack(pool + 4096), pack(device.allocate(8))});
  EXPECT_EQ(results().back(), (Words{4096, 4096}));
  EXPECT_NE(recorded.launch->arguments.back().address, 0);
}

TEST_F(RecordedLaunch, FollowsPointersInMemoryIntoADeviceFunction) {
  const uint64_t first = device.allocate(16), second = device.allocate(16);
  device.write(first, bytesOf<uint64_t>({second, pool + 512}));
  device.write(second, bytesOf<uint64_t>({0, pool + (64 << 20)}));
  const std::string_view twice = R"(.func twice(.reg .b64 p) {
    .reg .b32 v; ld.u32 v, [p]; add.u32 v, v, v; st.u32 [p], v; ret; })";
  record(kernel(".param .u64 list", R"(ld.param.u64 a, [list];
    next: ld.v2.u64 {a, b}, [a]; add.s64 b, b, at; call twice, (b);
    setp.ne.u64 q, a, 0; @q bra next;)",
                twice),
         {pack(first)});
  EXPECT_THAT(results(), testing::Contains(testing::IsSupersetOf({256, 258})));
  EXPECT_THAT(results(), testing::Contains(testing::IsSupersetOf({32 << 20, (32 << 20) + 2})));
}

TEST_F(RecordedLaunch, HoldsTheVariablesThatTheKernelUses) {
  device.define("table", bytesOf<uint32_t>({30, 40}));
  device.define("bias", pack(1.5F));
  record(kernel(".param .u64 out", R"(mov.u64 a, table; add.s64 a, a, at; ld.const.u32 x, [a];
    ld.global.f32 y, [bias]; cvt.rn.f32.u32 x, x; add.f32 x, x, y;
    ld.param.u64 c, [out]; add.s64 c, c, at; st.global.b32 [c], x;)",
                ".const .u32 table[2] = {1, 2};\n.global .f32 bias;\n.global .u32 unused;"),
         {pack(pool)});
  EXPECT_THAT(text(), Not(HasSubstr("unused")));
  EXPECT_EQ(recorded.launch->arguments[0].type, Element::F32);
  EXPECT_THAT(results(),
              ElementsAre(Words{0x41FC0000, 0x42260000}, Words{30, 40}, Words{0x3FC00000}));
}

TEST_F(RecordedLaunch, FollowsAPointerInAVariable) {
  device.define("source", pack(pool + 8));
  device.define("totals", bytesOf<uint32_t>({10, 20}));
  record(kernel("", R"(ld.global.u64 a, [source]; add.s64 a, a, at; ld.u32 x, [a];
    cvta.global.u64 c, totals; add.s64 c, c, at; red.add.u32 [c], x;)",
                ".global .u64 source;\n.global .u32 totals[2];"),
         {});
  EXPECT_EQ(results().back(), (Words{12, 23}));
}

TEST_F(RecordedLaunch, AccessesThatAreSwitchedOffTouchNothing) {
  record(kernel(".param .u64 p", R"(ld.param.u64 a, [p]; add.s64 a, a, at; setp.ne.u32 q, x, 0;
    @!q st.global.u32 [a], 9; selp.u32 y, 0, 4, q; mov.u64 b, tile; add.s64 b, b, at;
    cp.async.ca.shared.global [b], [a+4], 4, y; cp.async.wait_all;)",
                ".shared .u32 tile[2];"),
         {pack(pool)});
  EXPECT_THAT(results(), ElementsAre(Words{9, 1}));
}

TEST_F(RecordedLaunch, AnOverrunIsLeftForTheJudgeToName) {
  record(kernel(".param .u64 p", "ld.param.u64 a, [p]; add.s64 a, a, at; st.global.u32 [a], x;"),
         {pack(device.allocate(4))});
  const Judgement judgement = Judge(recorded).judge({});
  EXPECT_EQ(judgement.rule, "out-of-bounds");
}

TEST_F(RecordedLaunch, SaysHowToRebuildAKernelWithoutPtx) {
  EXPECT_THAT([&] { record("\177ELF", {}); },
              testing::ThrowsMessage<Error>(HasSubstr("arch=compute_90,code=[sm_90,compute_90]")));
}

TEST_F(RecordedLaunch, DescribesATensorMapWhoseAddressWasReplaced) {
  const TensorMap map{.type = 2, .rank = 1, .dimensions = {64}, .box = {4}};
  std::vector<uint64_t> encoded(16, 0x55);
  device.tensorMaps = pack(EncodedTensorMap{EncodedTensorMap::shapeOf(encoded.data()), map});
  encoded[0] = pool + 1024;
  record(kernel(".param .align 64 .b8 p0[128]", R"(
    .shared .align 128 .b32 tile[4];
    shl.b32 y, x, 2; mov.u64 a, p0; cvta.param.u64 a, a;
    st.shared.v4.u32 [tile], {7, 7, 7, 7}; fence.proxy.async; bar.sync 0;
    cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [a, {y}], [tile];
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)"),
         {bytesOf(encoded)});
  EXPECT_THAT(recorded.launch->arguments[0].tensorMaps, ElementsAre(map));
  EXPECT_THAT(results(), ElementsAre(Words(8, 7)));
}

TEST_F(RecordedLaunch, IsNoRepeatOnceItsMemoryHasChanged) {
  Recorder recorder(interpreted(), std::nullopt, std::make_shared<gpu::Pool>(), {});
  const PausedLaunch launch =
      device.pause(kernel(kThreePointers, fmt::format("{}{}", kLoadThree, kAdd)),
                   {pack(pool + 512), pack(pool + 1024), pack(pool + 2048)}, 2);
  Repeats repeats;
  repeats.agreed(recorder.record(launch, &repeats)->hash);
  const uint64_t once = std::exchange(device.bytesRead, 0);
  for (int count = 0; count < 128; ++count)
    EXPECT_FALSE(recorder.record(launch, &repeats));
  EXPECT_LE(device.bytesRead, 8 * once);
  device.write(pool + 512, "news");
  EXPECT_TRUE(recorder.record(launch, &repeats));
}

TEST_F(RecordedLaunch, RefusesTextures) {
  const std::string ptx = kernel("", "tex.1d.v4.u32.s32 {x, x, x, y}, [a, {x}];");
  EXPECT_THAT([&] { record(ptx, {}); }, testing::ThrowsMessage<Error>(HasSubstr("textures")));
}

TEST_F(RecordedLaunch, CutsBuffersByExperimentWhereTheInterpreterCannotTrace) {
  const uint64_t out = device.allocate(1 << 20);
  Launch whole{
      .kernel = "k", .block = {2}, .arguments = {Argument::scalar(out + 512, Element::U64)}};
  whole.arguments.push_back({.isBuffer = true,
                             .bytes = Blob::zeros(1 << 20),
                             .role = Argument::Role::Memory,
                             .address = out});
  const Case ofPtx =
      Case{{{"k.ptx",
             Blob(kernel(".param .u64 p",
                         "ld.param.u64 a, [p]; add.s64 a, a, at; st.global.u32 [a+3000], 1;"))}}}
          .with(interpreted());
  KernelHarness harness(*ofPtx.setup);
  const auto replay = [&](const Launch& launch) {
    return harness.run({ofPtx.sources, launch, ofPtx.setup}, ofPtx.setup->good, {}, {});
  };
  const Launch launch = layOut(whole, nullptr, replay, {});
  EXPECT_TRUE(launch.isPlain());
  EXPECT_EQ(launch.arguments.at(0).bytes.size(), 8192);
}

TEST_F(RecordedLaunch, LinksUnitsThatWereCompiledApart) {
  const std::string head = ".version 8.0\n.target sm_80\n.address_size 64\n",
                    text = ".global .b8 $str[1];\n";
  const std::string linked = ptx::link(
      {kernel(".param .u64 p", "ld.param.u64 a, [p]; add.s64 a, a, at; call put, (a);",
              text + ".extern .func put(.reg .b64 p);\n.extern .global .u32 seven;"),
       head + text +
           ".visible .global .u32 seven = 7;\n.visible .func put(.reg .b64 p) { .reg .b32 "
           "v; ld.global.u32 v, [seven]; st.u32 [p], v; ret; }"});
  Recorder recorder(interpreted(), std::nullopt, std::make_shared<gpu::Pool>(), {});
  recorded = recorder.caseOf(*recorder.record(device.pause(linked, {pack(pool)}, 2)));
  EXPECT_THAT(results(), ElementsAre(Words{7, 7}));
}

}  // namespace
}  // namespace gpu_reduce::capture
