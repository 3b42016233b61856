#include "tests/languages/ptx/interpreter/snippet.h"

namespace gpu_reduce::ptx::snippet {
namespace {

using testing::Each;

/// The verdict, which every schedule has to share.
std::string verdictOfAll(const std::string& body, Setting setting) {
  const std::string first = verdict(body, setting);
  for (setting.variant = 1; setting.variant < 4; ++setting.variant)
    EXPECT_EQ(verdict(body, setting), first) << "in variant " << setting.variant;
  return first;
}

TEST(InterpreterRaces, NamesBothThreadsAndBothLines) {
  const Result result =
      run("st.shared.u32 [%slot], %t;\nld.shared.u32 %r0, [tile+4];", {.block = {2}});
  EXPECT_EQ(result.diagnosis.message,
            "k.ptx:3: race: thread (0,0,0) of block (0,0,0) reads tile+4 (of 1024 bytes), which "
            "thread (1,0,0) of block (0,0,0) writes at k.ptx:2; nothing orders the two. The lanes "
            "of a warp need not run in lockstep; add __syncwarp() between the two");
}

TEST(InterpreterRaces, LetsThreadsWriteOneValueAndReadItBack) {
  EXPECT_EQ(verdictOfAll("st.u32 [%out], 7; ld.u32 %r0, [%out]; st.u32 [%out], 7;", {{3}, {96}}),
            "finished");
  EXPECT_EQ(verdictOfAll("setp.lt.u32 %p0, %t, 32; @%p0 st.u32 [%out], 7; ld.u32 %r0, [%out];",
                         {.block = {64}}),
            "race");
}

TEST(InterpreterRaces, TellsTheBytesOfAWordApart) {
  const std::string bytes = "cvt.u64.u32 %w0, %t; add.u64 %w0, %w0, %out; st.u8 [%w0], %t;";
  EXPECT_EQ(verdictOfAll(bytes + "ld.u8 %r0, [%w0];", {.block = {64}}), "finished");
  EXPECT_EQ(verdictOfAll(bytes + "ld.u32 %r0, [%out];", {.block = {64}}), "race");
}

TEST(InterpreterRaces, OrdersOnlyTheMembersOfAWarpBarrier) {
  const auto swap = [](const std::string& distance) {
    return R"(
        st.shared.u32 [%slot], %t; and.b32 %r0, %t, 16; shl.b32 %r0, 0xffff, %r0;
        bar.warp.sync %r0; xor.b32 %r1, %slot, )" +
           distance + "; ld.shared.u32 %r2, [%r1];";
  };
  EXPECT_EQ(verdictOfAll(swap("32"), {.block = {32}}), "finished");
  EXPECT_EQ(verdictOfAll(swap("64"), {.block = {32}}), "race");
}

TEST(InterpreterRaces, CarriesOrderThroughAChainOfNamedBarriers) {
  const auto chain = [](const std::string& middle) {
    return R"(
        shr.u32 %r0, %t, 5; setp.eq.u32 %p0, %r0, 0; setp.eq.u32 %p1, %r0, 1;
        @%p0 st.shared.u32 [tile], 1; @%p0 bar.arrive 1, 64; @%p0 ret;)" +
           middle + "@%p1 ret; bar.sync 2, 64; ld.shared.u32 %r1, [tile];";
  };
  EXPECT_EQ(verdictOfAll(chain("@%p1 bar.sync 1, 64; @%p1 bar.arrive 2, 64;"), {.block = {96}}),
            "finished");
  EXPECT_EQ(verdictOfAll(chain("@%p1 bar.arrive 2, 64; @%p1 bar.sync 1, 64;"), {.block = {96}}),
            "race");
}

TEST(InterpreterRaces, LetsEveryLaneOfEveryBlockThroughALock) {
  const std::string body = R"(
    lock:
      atom.acquire.gpu.cas.b32 %r0, [%out+4], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra lock;
      ld.u32 %r1, [%out]; add.u32 %r1, %r1, 1; st.u32 [%out], %r1;
      st.release.gpu.u32 [%out+4], 0;)";
  EXPECT_EQ(verdictOfAll(body, {{2}, {40}}), "finished");
  EXPECT_EQ(run(body, {{2}, {40}}).words[0], 80);
}

TEST(InterpreterRaces, RunsBlocksSideBySideForABarrierOfTheGrid) {
  const auto body = [](const std::string& fence) {
    return R"(
        mad.wide.u32 %w0, %b, 256, %mine; st.u32 [%w0], 5; bar.sync 0;
        setp.ne.u32 %p0, %t, 0; @%p0 bra passed;)" +
           fence + R"(
        red.add.u32 [%out+4092], 1;
      wait:
        ld.volatile.u32 %r0, [%out+4092]; setp.lt.u32 %p1, %r0, 8; @%p1 bra wait;
        membar.gl;
      passed:
        bar.sync 0; xor.b32 %r1, %b, 7; mad.wide.u32 %w1, %r1, 256, %mine; ld.u32 %r2, [%w1];)";
  };
  EXPECT_EQ(verdictOfAll(body("membar.gl;"), {{8}, {64}}), "finished");
  EXPECT_EQ(verdictOfAll(body(""), {{8}, {64}}), "race");
}

TEST(InterpreterRaces, AcceptsALastBlockThatOnlyMeetsAfterItsAtomic) {
  EXPECT_EQ(verdictOfAll(R"(
      setp.ne.u32 %p0, %t, 0; @%p0 bra meet;
      mad.wide.u32 %w0, %b, 4, %out; st.u32 [%w0], 1; membar.gl;
      atom.inc.u32 %r0, [%out+4092], 999; st.shared.u32 [tile], %r0;
    meet:
      bar.sync 0; ld.shared.u32 %r0, [tile]; setp.eq.u32 %p1, %r0, 99; @%p1 ld.u32 %r1, [%mine];)",
                         {{100}, {100}}),
            "finished");
}

TEST(InterpreterRaces, LetsOneThreadSignalWhatAllHaveFenced) {
  EXPECT_EQ(verdictOfAll(R"(
      mad.wide.u32 %w0, %b, 256, %mine; st.u32 [%w0], 1; membar.gl; bar.sync 0;
      setp.eq.u32 %p0, %t, 0; mov.u32 %r0, 0; @%p0 atom.add.u32 %r0, [%out+4092], 1;
      shfl.sync.idx.b32 %r0, %r0, 0, 31, -1; setp.ne.u32 %p1, %r0, 2; @%p1 ret;
      membar.gl; ld.u32 %r1, [%mine+128]; ld.u32 %r1, [%mine+384]; ld.u32 %r1, [%mine+640];)",
                         {{3}, {64}}),
            "finished");
}

TEST(InterpreterRaces, LetsACompareAndSwapLoopStartWithAPlainLoad) {
  const std::string body = R"(
      ld.u32 %r0, [%out];
    again:
      add.u32 %r1, %r0, 2; atom.cas.b32 %r2, [%out], %r0, %r1;
      setp.ne.u32 %p0, %r2, %r0; mov.u32 %r0, %r2; @%p0 bra again;)";
  EXPECT_EQ(verdictOfAll(body, {{2}, {64}}), "finished");
  EXPECT_EQ(run(body, {{2}, {64}}).words[0], 256);
}

TEST(InterpreterRaces, TakesAShuffleToEndReadsButNotToPublishWrites) {
  const std::string read = "ld.u32 %r0, [%out];";
  const std::string shuffle = "shfl.sync.bfly.b32 %r1, %t, 1, 31, -1;";
  const std::string write = "setp.eq.u32 %p0, %t, 0; @%p0 st.u32 [%out], 1;";
  EXPECT_EQ(verdictOfAll(read + shuffle + write, {.block = {32}}), "finished");
  EXPECT_EQ(verdictOfAll(write + shuffle + read, {.block = {32}}), "race");
}

TEST(InterpreterRaces, WantsAWaitAndABarrierBeforeOthersReadACopy) {
  const std::string copy = "cp.async.ca.shared.global [%slot], [%mine], 4;";
  const std::string read = "ld.shared.u32 %r0, [tile];";
  const Setting setting{.block = {64}};
  EXPECT_EQ(verdictOfAll(copy + "cp.async.wait_all; bar.sync 0;" + read, setting), "finished");
  EXPECT_EQ(verdictOfAll(copy + "bar.sync 0;" + read, setting), "async-copy");
  EXPECT_EQ(verdictOfAll(copy + "cp.async.wait_group 0; bar.sync 0;" + read, setting),
            "async-copy");
  EXPECT_EQ(verdict(copy + "cp.async.wait_all;" + read, setting), "race");
}

TEST(InterpreterBarriers, DoNotWaitForThreadsThatHaveExited) {
  EXPECT_EQ(verdictOfAll(R"(
      setp.ge.u32 %p0, %t, 20; @%p0 st.u32 [%mine], 1; @%p0 bra end;
      bar.sync 0; st.u32 [%mine], 2;
    end:)",
                         {.block = {96}}),
            "finished");
}

TEST(InterpreterBarriers, WantThreadsToComeToAnAlignedOneThroughTheSameCalls) {
  const auto setting = [](const std::string& barrier) {
    return Setting{.block = {64}, .declarations = ".func meet() { " + barrier + " 0; ret; }"};
  };
  for (const std::string bound : {"5", "32"}) {
    const std::string body = "setp.lt.u32 %p0, %t, " + bound + "; @%p0 call meet; @!%p0 call meet;";
    EXPECT_EQ(verdictOfAll(body, setting("bar.sync")), "divergent-barrier");
    EXPECT_EQ(verdictOfAll(body, setting("barrier.sync")), "finished");
  }
}

TEST(InterpreterBarriers, RejectBadNamesAndCounts) {
  const Setting setting{.block = {64}};
  EXPECT_EQ(verdict("mov.u32 %r0, 16; bar.sync %r0;", setting), "bad-barrier");
  EXPECT_EQ(verdict("mov.u32 %r0, 48; bar.sync 0, %r0;", setting), "bad-barrier");
  EXPECT_EQ(verdict("mbarrier.init.shared.b64 [tile], 1; mbarrier.arrive.shared.b64 _, [tile], 2;"),
            "bad-barrier");
  EXPECT_EQ(verdict("mbarrier.arrive.shared.b64 _, [tile];"), "uninitialised");
}

TEST(InterpreterWarps, MeetAtAShuffleInAFunctionThatTheyCallApart) {
  const Result result = run(R"(
      setp.lt.u32 %p0, %t, 7; @%p0 call (%r0), spread, (1); @!%p0 call (%r0), spread, (2);
      st.u32 [%mine], %r0;)",
                            {.block = {32}, .declarations = R"(
      .func (.reg .b32 %y) spread(.reg .b32 %x) { shfl.sync.idx.b32 %y, %x, 31, 31, -1; ret; })"});
  EXPECT_THAT(result.first(32), Each(2));
}

TEST(InterpreterWarps, RejectMasksThatDisagree) {
  EXPECT_EQ(verdict("setp.eq.u32 %p0, %t, 0; selp.b32 %r0, 3, 2, %p0; bar.warp.sync %r0;",
                    {.block = {2}}),
            "membermask");
}

TEST(InterpreterWarps, GatherForAnAlignedInstructionAfterASpin) {
  EXPECT_EQ(verdictOfAll(R"(
    turn:
      ld.volatile.u32 %r0, [%out]; setp.ne.u32 %p0, %r0, %t; @%p0 bra turn;
      red.add.u32 [%out], 1; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [tile];)",
                         {.block = {32}}),
            "finished");
}

}  // namespace
}  // namespace gpu_reduce::ptx::snippet
