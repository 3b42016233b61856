#include "languages/ptx/interpreter/tensor_maps.h"
#include "tests/languages/ptx/interpreter/snippet.h"

namespace gpu_reduce::ptx::snippet {
namespace {

using interpreter::Chunk;
using testing::ElementsAre;
using testing::FieldsAre;

const std::string kFillTile = "st.shared.v4.u32 [tile], {1, 2, 3, 4}; fence.proxy.async;";
const std::string kBulkStore = "cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 16;";
const std::string kBulkWait = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";

TEST(BulkCopies, StoreAndReduce) {
  const Result result = run(
      kFillTile + kBulkStore + kBulkWait +
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%out], [tile], 16;" + kBulkWait);
  EXPECT_THAT(result.first(5), ElementsAre(2, 4, 6, 8, 0));
}

TEST(BulkCopies, HaveGroupsOfTheirOwn) {
  const std::string read = "ld.global.u32 %r0, [%out];";
  EXPECT_EQ(verdict(kFillTile + kBulkStore + kBulkWait + read), "finished");
  EXPECT_EQ(verdict(kFillTile + kBulkStore + "cp.async.wait_all;" + read), "async-copy");
}

TEST(BulkCopies, NeedAProxyFenceAndWholeChunks) {
  EXPECT_EQ(verdict(kFillTile + "st.shared.u32 [tile], 0;" + kBulkStore), "proxy-fence");
  EXPECT_EQ(verdict(kFillTile + "cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 8;"),
            "misaligned");
}

TEST(BulkCopies, BelongToThePhaseInWhichTheyComplete) {
  const auto load = [](const std::string& target) {
    return "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [" + target +
           "], [%out], 16, [tile];";
  };
  const std::string start =
      "mbarrier.init.shared.b64 [tile], 1; mbarrier.arrive.expect_tx.shared.b64 _, [tile], 16;" +
      load("tile+16") + load("tile+32") +
      "wait: mbarrier.try_wait.parity.shared.b64 %p0, [tile], 0; @!%p0 bra wait;";
  EXPECT_EQ(verdict(start + "ld.shared.u32 %r0, [tile+16];"), "finished");
  EXPECT_EQ(verdict(start + "ld.shared.u32 %r0, [tile+32];"), "async-copy");
}

TEST(BulkCopies, AreWaitedForOnlyByALoop) {
  const std::string load = R"(mbarrier.init.shared.b64 [tile], 1;
      mbarrier.arrive.expect_tx.shared.b64 _, [tile], 16;
      cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile+16], [%out], 16, [tile];)";
  const std::string test = "mbarrier.try_wait.parity.shared.b64 %p0, [tile], 0;";
  const std::string read = "ld.shared.u32 %r0, [tile+16];";
  EXPECT_EQ(verdict(load + test + test + test + read), "async-copy");
  EXPECT_EQ(verdict(load + "wait:" + test + "@!%p0 bra wait;" + read), "finished");
  EXPECT_EQ(verdict(load + "wait:" + test + "@!%p0 bra wait;" + test + "@!%p0 trap;"), "finished");
}

TEST(BulkCopies, MulticastToTheBlocksOfTheirMask) {
  const Result result = run(R"(mbarrier.init.shared.b64 [tile], 1; st.shared.u32 [tile+16], 1;
      setp.eq.u32 %p1, %b, 1; selp.u32 %r0, 0, 16, %p1; mbarrier.arrive.expect_tx.shared.b64 _, [tile], %r0;
      @%p1 st.global.u32 [%out+64], 9; barrier.cluster.arrive; barrier.cluster.wait;
      @%p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile+16], [%out+64], 16, [tile], 5;
      wait: mbarrier.try_wait.parity.shared.b64 %p0, [tile], 0; @!%p0 bra wait;
      ld.shared.u32 %r0, [tile+16]; mad.wide.u32 %w0, %b, 4, %out; st.global.u32 [%w0], %r0;)",
                            {.grid = {3}, .cluster = {3}});
  EXPECT_THAT(result.first(3), ElementsAre(9, 1, 9));
}

TEST(BulkCopies, DoNotGuessAtATensorMapThatADriverMade) {
  const Result result = run(
      R"(st.global.u64 [%out], 0x7f0000001000; fence.proxy.tensormap::generic.acquire.gpu [%out], 128;
      cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%out, {0}], [tile];)");
  EXPECT_EQ(result.status, Status::Unsupported);
  EXPECT_EQ(result.diagnosis.rule, "tensor-map");
}

TEST(Hints, LeaveTheResultExact) {
  const Result result =
      run(R"(createpolicy.fractional.L2::evict_last.b64 %w0, 1.0;
      prefetch.tensormap [%out]; applypriority.global.L2::evict_normal [%out], 128; griddepcontrol.wait;
      cp.async.bulk.prefetch.L2.global.L2::cache_hint [%out], 16, %w0;)" +
          kFillTile +
          "cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%out], [tile], 16, %w0;" +
          kBulkWait);
  EXPECT_THAT(result.first(2), ElementsAre(1, 2));
  EXPECT_THAT(result.unspecifiedWords, testing::IsEmpty());
  EXPECT_FALSE(result.isOpen);
}

TEST(Hints, OnRegistersNeedAWholeWarpgroup) {
  EXPECT_EQ(verdict("setmaxnreg.inc.sync.aligned.u32 232;", {.block = {128}}), "finished");
  EXPECT_EQ(verdict("setmaxnreg.inc.sync.aligned.u32 232;", {.block = {160}}), "divergent-warp");
}

TEST(AsyncCopies, ReachAnotherLaneOnlyThroughAnInstructionOfTheWholeWarp) {
  const std::string copy = "cp.async.ca.shared.global [%slot], [%mine], 4; cp.async.wait_all;";
  EXPECT_EQ(
      verdict(copy + "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile];", {.block = {32}}),
      "finished");
  EXPECT_EQ(verdict(copy + "ld.shared.u32 %r0, [tile];", {.block = {32}}), "race");
}

std::optional<std::vector<Chunk>> boxOf(const TensorMap& map, const std::vector<int32_t>& corner) {
  return interpreter::chunksOfBox(interpreter::objectOf(map, 1000), corner, 0);
}

TEST(TensorBoxes, EndAtTheEdgesOfTheTensor) {
  const TensorMap words{.type = 2, .rank = 2, .dimensions = {6, 2}, .strides = {32}, .box = {8, 2}};
  EXPECT_THAT(*boxOf(words, {0, 1}), ElementsAre(FieldsAre(0, 1032, 16), FieldsAre(16, 1048, 8),
                                                 FieldsAre(32, 1064, 0), FieldsAre(48, 1080, 0)));
  EXPECT_THAT(*boxOf(words, {-4, -1}), ElementsAre(FieldsAre(0, 952, 0), FieldsAre(16, 968, 0),
                                                   FieldsAre(32, 984, 0), FieldsAre(48, 1000, 16)));
}

TEST(TensorBoxes, SkipRowsAndSwizzle) {
  const TensorMap bytes{.rank = 2,
                        .dimensions = {32, 16},
                        .strides = {32},
                        .box = {32, 9},
                        .elementStrides = {1, 2},
                        .swizzle = 1};
  const std::vector<Chunk> chunks = *boxOf(bytes, {0, 0});
  ASSERT_EQ(chunks.size(), 10);
  EXPECT_THAT(chunks[2], FieldsAre(32, 1064, 16));
  EXPECT_THAT(chunks[8], FieldsAre(144, 1256, 16));
}

TEST(TensorBoxes, AreUnknownWhereTheIsaLeavesTheirLayoutOpen) {
  EXPECT_FALSE(boxOf({.rank = 1, .dimensions = {64}, .box = {32}, .swizzle = 3}, {0}));
  EXPECT_FALSE(boxOf({.type = 11, .rank = 1, .dimensions = {64}, .box = {32}}, {0}));
}

}  // namespace
}  // namespace gpu_reduce::ptx::snippet
