#include "tests/languages/ptx/interpreter/snippet.h"

namespace gpu_reduce::ptx::snippet {
namespace {

using testing::ElementsAre;

const Setting kPair{.grid = {2}, .cluster = {2}};
const std::string kClusterSync = "barrier.cluster.arrive; barrier.cluster.wait;";
const std::string kStoreForBlock = "mad.wide.u32 %w7, %b, 4, %out; st.global.u32 [%w7], %r0;";
/// Leaves in %r2 the address of the other block's tile.
const std::string kMapNeighbour = "xor.b32 %r1, %b, 1; mapa.shared::cluster.u32 %r2, tile, %r1;";

TEST(Clusters, NumberTheirBlocksInTwoDimensions) {
  const Result result = run(R"(mov.u32 %r0, %clusterid.x; mov.u32 %r1, %cluster_ctarank;
      mad.lo.u32 %r0, %r0, 10, %r1; mov.u32 %r1, %ctaid.y; mad.lo.u32 %b, %r1, 4, %b;)" +
                                kStoreForBlock,
                            {.grid = {4, 2}, .cluster = {2, 2}});
  EXPECT_THAT(result.first(8), ElementsAre(0, 1, 10, 11, 2, 3, 12, 13));
}

TEST(Clusters, RunWholeWhereOnlyOneBlockIsAskedFor) {
  const Result result = run(kClusterSync + "mov.u32 %r0, 1;" + kStoreForBlock,
                            {.grid = {6}, .onlyBlock = 3, .cluster = {2}});
  EXPECT_THAT(result.first(6), ElementsAre(0, 0, 1, 1, 0, 0));
}

TEST(Clusters, MustDivideTheGrid) {
  EXPECT_EQ(run("", {.grid = {3}, .cluster = {2}}).status, Status::Unsupported);
}

TEST(Clusters, ShareMemoryThroughSharedAndGenericAddresses) {
  const std::string fill =
      "add.u32 %r0, %b, 7; st.shared.u32 [tile], %r0;" + kClusterSync + kMapNeighbour;
  for (const char* read : {"ld.shared::cluster.u32 %r0, [%r2];",
                           "cvta.shared.u64 %w0, tile; mapa.u64 %w0, %w0, %r1; ld.u32 %r0, [%w0];"})
    EXPECT_THAT(run(fill + read + kClusterSync + kStoreForBlock, kPair).first(2),
                ElementsAre(8, 7));
  EXPECT_THAT(
      run(fill + "getctarank.shared::cluster.u32 %r0, %r2;" + kStoreForBlock, kPair).first(2),
      ElementsAre(1, 0));
}

TEST(Clusters, NameARankThatDoesNotExistButNotAnAddressMadeByHand) {
  EXPECT_EQ(
      verdict("mapa.shared::cluster.u32 %r2, tile, 2; st.shared::cluster.u32 [%r2], 0;", kPair),
      "out-of-bounds");
  EXPECT_EQ(run("and.b32 %r2, %slot, 0xfeffffff; st.shared::cluster.u32 [%r2], 0;", kPair).status,
            Status::Unsupported);
}

TEST(Clusters, BarrierCountsEachLiveThreadOnce) {
  const std::string firstOnly = "setp.ne.u32 %p0, %b, 0;";
  EXPECT_EQ(verdict(firstOnly + "@%p0 exit;" + kClusterSync, kPair), "finished");
  EXPECT_EQ(verdict(firstOnly + "@%p0 barrier.cluster.arrive; barrier.cluster.wait;", kPair),
            "deadlock");
  EXPECT_EQ(verdict("barrier.cluster.arrive;" + kClusterSync, kPair), "bad-barrier");
}

TEST(Clusters, ScopeOrdersOnlyWithinOne) {
  const std::string handOver = R"(setp.ne.u32 %p0, %b, 0; @%p0 bra spin;
      st.global.u32 [%out+4], 5; st.release.cluster.global.u32 [%out], 1; exit;
      spin: ld.acquire.cluster.global.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;
      ld.global.u32 %r0, [%out+4]; st.global.u32 [%out+8], %r0;)";
  EXPECT_THAT(run(handOver, kPair).first(3), ElementsAre(1, 5, 5));
  EXPECT_EQ(verdict(handOver, {.grid = {2}}), "race");
}

TEST(Clusters, AsynchronousStoresAreSeenAfterTheirMbarrier) {
  const std::string send =
      "mbarrier.init.shared.b64 [tile], 1; st.shared.u32 [tile+12], 30;"
      "mbarrier.arrive.expect_tx.shared.b64 _, [tile], 8;" +
      kClusterSync + kMapNeighbour + R"(
      st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r2+8], %b, [%r2];
      red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%r2+12], 4, [%r2];)";
  const std::string wait =
      "wait: mbarrier.try_wait.parity.shared.b64 %p0, [tile], 0; @!%p0 bra wait;";
  const std::string read =
      "ld.shared.v2.u32 {%r0, %r1}, [tile+8]; add.u32 %r0, %r0, %r1;" + kStoreForBlock;
  EXPECT_THAT(run(send + wait + read + kClusterSync, kPair).first(2), ElementsAre(35, 34));
  EXPECT_EQ(verdict(send + kClusterSync + read, kPair), "async-copy");
}

TEST(CooperativeGroups, HaveAWorkspaceOnlyInACooperativeLaunch) {
  const std::string synchronise =
      R"(mov.u32 %r0, %envreg2; mov.u32 %r1, %envreg1; mov.b64 %w0, {%r0, %r1};
      setp.eq.u64 %p0, %w0, 0; @%p0 trap;
      add.u32 %r0, %b, 1; mad.wide.u32 %w1, %b, 4, %out; st.global.u32 [%w1+64], %r0;
      red.release.gpu.add.u32 [%w0+4], 1;
      spin: ld.acquire.gpu.u32 %r0, [%w0+4]; setp.ne.u32 %p0, %r0, 3; @%p0 bra spin;
      ld.global.u32 %r0, [%out+72];)" +
      kStoreForBlock;
  EXPECT_THAT(run(synchronise, {.grid = {3}, .isCooperative = true}).first(3),
              ElementsAre(3, 3, 3));
  EXPECT_EQ(verdict(synchronise, {.grid = {3}}), "trap");
}

TEST(CooperativeGroups, ClearSingleBitsOfTheirUninitialisedScratchMemory) {
  const std::string clear =
      "mov.u32 %r1, %reserved_smem_offset_1; red.shared.and.b32 [%r1], -2; ld.shared.u32 %r0, "
      "[%r1];";
  EXPECT_EQ(verdict(clear + "and.b32 %r0, %r0, 1;" + kStoreForBlock), "finished");
  EXPECT_EQ(verdict(clear + "and.b32 %r0, %r0, 2;" + kStoreForBlock), "uninitialised");
}

}  // namespace
}  // namespace gpu_reduce::ptx::snippet
