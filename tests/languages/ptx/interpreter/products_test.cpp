#include <fmt/core.h>

#include <bit>

#include "tests/languages/ptx/interpreter/snippet.h"

namespace gpu_reduce::ptx::snippet {
namespace {

using testing::Each;

/// Fills 8 KiB of `big` with the 16-bit word that `element` leaves in %h0 for the offset in %r7.
/// %w0 is then the part of a descriptor that points there.
std::string fillWith(const std::string& element) {
  return "shl.b32 %r7, %t, 1; fill:" + element + R"(
      mov.u32 %r6, big; add.u32 %r5, %r6, %r7; st.shared.b16 [%r5], %h0;
      add.u32 %r7, %r7, 256; setp.lt.u32 %p0, %r7, 8192; @%p0 bra fill;
      fence.proxy.async; bar.sync 0; bfe.u32 %r6, %r6, 4, 14; cvt.u64.u32 %w0, %r6;
      wgmma.fence.sync.aligned;)";
}

std::string fillAll(unsigned bits) { return fillWith(fmt::format("mov.b16 %h0, {};", bits)); }

const std::string kAwaitProduct =
    "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;";
const std::string kHalfProduct =
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, %r2, %r3}, %w0, %w0, 0, 1, 1, 0, "
    "0;";
const std::string kStoreSum = "st.global.b32 [%mine], %r0;";

Result runInGroup(const std::string& body, uint32_t variant = 0) {
  return run(
      body,
      {.block = {128}, .declarations = ".shared .align 1024 .b8 big[8192];", .variant = variant});
}

/// With row k of A a unit vector, row k of D is row k of B, whose elements hold their own offsets.
TEST(Wgmma, FindsElementsWhereTheDescriptorSays) {
  struct Layout {
    uint64_t mode;
    bool transposed;
    float offset;  ///< Of k = 5 and n = 6, with a leading offset of 2048 and a stride of 1024.
  };
  for (const auto [mode, transposed, offset] :
       std::initializer_list<Layout>{{0, false, 6 * 16 + 10},
                                     {3, false, (6 * 32 + 10) ^ 16},
                                     {2, false, (6 * 64 + 10) ^ 48},
                                     {1, false, (6 * 128 + 10) ^ 96},
                                     {0, true, 5 * 16 + 12},
                                     {3, true, (5 * 32 + 12) ^ 16},
                                     {2, true, (5 * 64 + 12) ^ 32},
                                     {1, true, (5 * 128 + 12) ^ 80}}) {
    const Result result =
        runInGroup(fillWith("cvt.rn.f16.u32 %h0, %r7;") +
                   fmt::format("or.b64 %w0, %w0, {}; setp.eq.u32 %p0, %t, 22; selp.b32 %r4, "
                               "0x3c000000, 0, %p0; mov.b32 %r5, 0;"
                               "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%r0, %r1, %r2, "
                               "%r3}}, {{%r4, %r5, %r5, %r5}}, %w0, 0, 1, 1, {:d};",
                               mode << 62 | uint64_t{64} << 32 | 128 << 16, transposed) +
                   kAwaitProduct + kStoreSum);
    EXPECT_EQ(std::bit_cast<float>(result.words[23]), offset) << mode << transposed;
  }
}

TEST(Wgmma, AccumulatesAndNegatesExactly) {
  const Result result = runInGroup(fillAll(0x4000) + kHalfProduct + kHalfProduct +
                                   "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, "
                                   "%r2, %r3}, %w0, %w0, 1, -1, -1, 0, 0;" +
                                   kAwaitProduct + kStoreSum);
  EXPECT_THAT(result.first(128), Each(std::bit_cast<uint32_t>(128.F)));
  EXPECT_FALSE(result.isOpen);
}

TEST(Wgmma, MultipliesSignedAndUnsignedBytes) {
  const Result result = runInGroup(
      fillAll(0xffff) +
      "wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.u8 {%r0, %r1, %r2, %r3}, %w0, %w0, 0;" +
      kAwaitProduct + kStoreSum);
  EXPECT_THAT(result.first(128), Each(static_cast<uint32_t>(-32 * 255)));
}

TEST(Wgmma, LeavesOpenWhatTheIsaDoes) {
  const auto varies = [](const std::string& body) {
    const std::string whole = body + kAwaitProduct + kStoreSum;
    return runInGroup(whole).isOpen &&
           runInGroup(whole, 1).words[0] != runInGroup(whole, 2).words[0];
  };
  EXPECT_TRUE(varies(fillAll(0x3fff) + kHalfProduct)) << "rounding";
  EXPECT_TRUE(varies(fillAll(0x0001) + kHalfProduct)) << "subnormal factors";
  EXPECT_TRUE(varies(fillAll(0x7008) + "wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3 {%r0, "
                                       "%r1, %r2, %r3}, %w0, %w0, 0, 1, 1;"))
      << "the short sums of 8-bit floats";
}

TEST(Wgmma, FollowsAResultInFlightThroughCopies) {
  const std::string copy = fillAll(0) + kHalfProduct + "mov.b32 %r4, %r0;";
  EXPECT_EQ(runInGroup(copy + kAwaitProduct + "add.f32 %r0, %r4, %r4;").status, Status::Finished);
  EXPECT_EQ(runInGroup(copy + "add.f32 %r0, %r4, %r4;" + kAwaitProduct).diagnosis.rule,
            "async-product");
}

TEST(Wgmma, LetsOneThreadSpeakForWhatItsWarpgroupReadBefore) {
  const std::string read = "ld.shared.u32 %r4, [big+4096];";
  const std::string overwrite =
      "setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [big+4096], 1; @%p0 st.shared.u32 [big], 1;";
  EXPECT_EQ(runInGroup(fillAll(0) + read + kHalfProduct + kAwaitProduct + overwrite).status,
            Status::Finished);
  EXPECT_EQ(runInGroup(fillAll(0) + kHalfProduct + read + kAwaitProduct + overwrite).diagnosis.rule,
            "race");
}

TEST(Wgmma, DoesNotGuessAtADescriptorWithAWholeAddress) {
  EXPECT_EQ(runInGroup(fillAll(0) + "mov.u64 %w0, big; shr.u64 %w0, %w0, 4;" + kHalfProduct).status,
            Status::Unsupported);
}

/// Multiplies a matrix whose element (i, k) is 16 i + k by its transpose.
const std::string kGramMatrix =
    R"(shl.b32 %r0, %t, 3; mad.lo.u32 %r0, %r0, 0x01010101, 0x03020100; add.u32 %r1, %r0, 0x04040404;
    mad.lo.u32 %r2, %t, 4, %slot; st.shared.v2.u32 [%r2], {%r0, %r1}; bar.warp.sync -1;
    .reg .b32 %a<2>, %f<2>;
    wmma.load.a.sync.aligned.row.m16n16k16.shared.u8 {%a0, %a1}, [tile];
    wmma.load.b.sync.aligned.col.m16n16k16.shared.u8 {%f0, %f1}, [tile], 16;
    wmma.load.c.sync.aligned.row.m16n16k16.global.s32 {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, [%out];
    wmma.mma.sync.aligned.row.col.m16n16k16.s32.u8.u8.s32 {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, {%a0, %a1}, {%f0, %f1}, {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7};)";

TEST(Wmma, GivesOneProductWhereverItKeepsTheElements) {
  std::vector<uint32_t> expected(256);
  for (unsigned at = 0; at < expected.size(); ++at)
    for (unsigned k = 0; k < 16; ++k)
      expected[at] += (at / 16 * 16 + k) * (at % 16 * 16 + k);
  std::set<uint32_t> firstOfLane;
  for (const uint32_t variant : {0, 1, 2, 3}) {
    const Result result = run(kGramMatrix + R"(st.global.u32 [%mine+1024], %r0;
        wmma.store.d.sync.aligned.row.m16n16k16.global.s32 [%out], {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7};)",
                              {.block = {32}, .variant = variant});
    EXPECT_EQ(result.first(256), expected);
    EXPECT_TRUE(result.isOpen);
    firstOfLane.insert(result.words[256]);
  }
  EXPECT_GT(firstOfLane.size(), 1);
}

TEST(Wmma, NeedsAWholeWarpAndOneAddress) {
  const std::string load =
      "wmma.load.c.sync.aligned.row.m16n16k16.global.f16 {%r0, %r1, %r2, %r3}, ";
  EXPECT_EQ(verdict(load + "[%out];", {.block = {16}}), "divergent-warp");
  EXPECT_EQ(verdict(load + "[%mine];", {.block = {32}}), "not-uniform");
}

TEST(Blackwell, AndTexturesAreNamedAsUnknown) {
  for (const auto& [code, mnemonic] :
       {std::pair("tcgen05.fence::before_thread_sync;", "tcgen05.fence::before_thread_sync"),
        {"tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%w0, {%t}];", "tex.1d.v4.s32.s32"},
        {"sust.b.1d.b32.trap [%w0, {%t}], {%t};", "sust.b.1d.b32.trap"}}) {
    EXPECT_EQ(run(code).status, Status::Unsupported);
    EXPECT_EQ(run(code).diagnosis.rule, mnemonic);
  }
}

}  // namespace
}  // namespace gpu_reduce::ptx::snippet
