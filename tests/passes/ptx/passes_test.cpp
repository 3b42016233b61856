#include "passes/ptx/passes.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <llvm/ADT/StringRef.h>

#include "passes/ptx/language.h"

namespace gpu_reduce::ptx {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A kernel of one thread with the arguments `out` and `x`, loaded into %o and %x.
class Passes : public testing::Test {
 protected:
  void given(const std::string& code, const std::string& functions = "") {
    trace_ = {};
    current_ = {{{"k.ptx", Blob(functions +
                                ".entry k(.param .u64 out, .param .u32 x) {\n"
                                ".reg .pred %p; .reg .b32 %x, %a, %b; .reg .b64 %o;\n"
                                "ld.param.u64 %o, [out]; ld.param.u32 %x, [x];\n" +
                                code + "\nret; }")}},
                Launch{.kernel = "k",
                       .arguments = {Argument::buffer(Blob::zeros(8), Element::U32),
                                     Argument::scalar(7, Element::U32)}}};
  }

  /// The focus came to the instruction that starts so, after all that were noted before.
  Trace::Site& visited(std::string_view start, Trace::Visit visit = {}) {
    Trace::Site& site = trace_.sites[current_.sources[0].text.view().find(start)];
    visit.time = ++time_;
    site.visits.push_back(std::move(visit));
    return site;
  }

  void visitedEach(std::string_view start) {
    const std::string_view text = current_.sources[0].text.view();
    for (size_t at = text.find(start); at != text.npos; at = text.find(start, at + 1))
      trace_.sites[at].visits.push_back({++time_});
  }

  /// Each candidate after the clean-up, on one line: its instructions, with each parameter's
  /// argument in its place, and without those that are always the same.
  std::vector<std::string> candidates(std::vector<Edit> (*pass)(const Program&)) const {
    std::vector<std::string> all;
    for (const Edit& edit : pass(Program(current_, trace_)))
      all.push_back(shown(apply(current_, edit)));
    return all;
  }

  /// As the compiler would get it.
  std::string firstCandidate(std::vector<Edit> (*pass)(const Program&)) const {
    const Case candidate = apply(current_, pass(Program(current_, trace_)).at(0));
    return std::string(PtxLanguage().cleanUp(candidate).sources[0].text.view());
  }

  std::string cleaned() const { return shown(current_); }

 private:
  static std::string shown(const Case& candidate) {
    const PtxLanguage language;
    const Case tidy = language.tidy(language.cleanUp(candidate));
    const Trace none;
    const Program program(tidy, none);
    const uint32_t first = program.kernel().function().parameters.at(0);
    std::string text;
    for (const Line line : program.lines()) {
      if (line->mnemonic == "ld.param.u32")
        text +=
            std::string(line->operands[0].text) + "=" +
            std::to_string(toBits(
                tidy.launch->arguments[line->operands[1].parts[0].index - first].bytes.view())) +
            "; ";
      else if (line->mnemonic != "ld.param.u64" && line->opcode != "ret")
        text += std::string(line->text) + " ";
    }
    return text.substr(0, text.size() - 1);
  }

  Case current_;
  Trace trace_;
  uint64_t time_ = 0;
};

class Chain : public Passes {
 protected:
  Chain() {
    given("not.b32 %a, %x; add.u32 %b, %a, 300; st.global.u32 [%o], %b;");
    visited("ld.param.u32", {.values = {{"%x", 7}}});
    visited("not", {.values = {{"%a", 8}}});
    visited("add", {.values = {{"%b", 9}}});
    visited("st.").wroteWrongOutput = true;
  }
};

TEST_F(Chain, ObserveStoresEachEarlierValue) {
  EXPECT_THAT(
      candidates(observeContributors),
      ElementsAre("%r0=7; not.b32 %r1, %r0; st.global.u32 [%rd0], %r1;",
                  "%r0=7; not.b32 %r1, %r0; add.u32 %r2, %r1, 300; st.global.u32 [%rd0], %r2;"));
}

TEST_F(Chain, CutPassesEachRecordedValue) {
  EXPECT_THAT(candidates(cutToParameters),
              ElementsAre("%r0=8; add.u32 %r1, %r0, 300; st.global.u32 [%rd0], %r1;",
                          "%r0=9; st.global.u32 [%rd0], %r0;"));
}

TEST_F(Chain, IsolateKeepsTheLastSteps) {
  EXPECT_THAT(
      candidates(isolate),
      ElementsAre("%r0=8; add.u32 %r1, %r0, 300; st.global.u32 [%rd0], %r1;",
                  "%r0=7; not.b32 %r1, %r0; add.u32 %r2, %r1, 300; st.global.u32 [%rd0], %r2;"));
}

TEST_F(Chain, ForwardSkipsEachInstruction) {
  EXPECT_THAT(candidates(forwardOperands),
              ElementsAre("%r0=7; add.u32 %r1, %r0, 300; st.global.u32 [%rd0], %r1;",
                          "%r0=7; not.b32 %r1, %r0; st.global.u32 [%rd0], %r1;"));
}

TEST_F(Passes, IsolateYieldsTheSameTextAfterAnUnrelatedChange) {
  const auto isolated = [&](const std::string& unrelated) {
    given(unrelated + "not.b32 %a, %x; st.global.u32 [%o], %a;");
    visited("ld.param.u32", {.values = {{"%x", 7}}});
    visited("not", {.values = {{"%a", 8}}});
    visited("st.").wroteWrongOutput = true;
    return firstCandidate(isolate);
  };
  EXPECT_EQ(isolated(""), isolated("brev.b32 %b, %x;"));
}

TEST_F(Passes, ARegisterThatHeldAnAddressMayHoldANumberLater) {
  given(R"(.local .b32 cell; mov.u32 %a, cell; st.local.u32 [%a], %x; @%p bra on; on:
    add.u32 %b, %a, 0; not.b32 %a, %x; brev.b32 %x, %a; st.global.u32 [%o], %x;)");
  visited("add", {.values = {{"%b", 64}}});
  visited("not", {.values = {{"%a", 8}}});
  visited("brev", {.values = {{"%x", 9}}});
  EXPECT_THAT(candidates(cutToParameters),
              ElementsAre("%r0=8; brev.b32 %r1, %r0; st.global.u32 [%rd0], %r1;",
                          "%r0=9; st.global.u32 [%rd0], %r0;"));
}

TEST_F(Passes, ObserveStoresTheLastTripOrEachOne) {
  given("again: add.u32 %x, %x, 1; setp.lt.u32 %p, %x, 9; @%p bra again; st.global.u32 [%o], %x;");
  visited("add", {.values = {{"%x", 9}}}).mostVisits = 2;
  visited("st.").wroteWrongOutput = true;
  EXPECT_THAT(candidates(observeContributors),
              ElementsAre(HasSubstr("st.global.u32 [%rd0], %r0; setp"),
                          HasSubstr("st.global.u32 [%rd0], %r0; add.u64 %rd0, %rd0, 4; setp")));
}

TEST_F(Passes, ForwardKeepsToTheRulesOfTyping) {
  given("min.u16x2 %a, %x, %x; st.global.u32 [%o], %a;");
  EXPECT_THAT(candidates(forwardConstants),
              Contains("mov.b32 %r0, 1; min.u16x2 %r1, %r0, %r0; st.global.u32 [%rd0], %r1;"));
  given("slct.f32.s32 %a, %x, %x, 0; st.global.u32 [%o], %a;");
  EXPECT_THAT(candidates(forwardConstants), Contains(HasSubstr("mov.b32 %r0, 1; slct")));
  given(".reg .u32 %u; not.b32 %a, %u; neg.f32 %b, %a; st.global.u32 [%o], %b;");
  EXPECT_THAT(firstCandidate(forwardOperands), HasSubstr("mov.b32 %a, %u; neg.f32 %b, %a;"));
}

TEST_F(Passes, ALargeKernelStoresSamplesOfTheStepsToItsWrongValue) {
  const auto chainOf = [&](size_t length) {
    const std::string step = "add.u32 %x, %x, 1;\n";
    std::string code;
    for (size_t i = 0; i < length; ++i)
      code += step;
    given(code + "st.global.u32 [%o], %x;");
    visitedEach(step);
    visited("st.global").wroteWrongOutput = true;
  };
  chainOf(100);
  EXPECT_THAT(candidates(observeSamples), IsEmpty());
  chainOf(1 << 14);
  const std::string text = firstCandidate(observeSamples);
  EXPECT_EQ(llvm::StringRef(text).count("st.global"), 63);
  EXPECT_EQ(llvm::StringRef(text).count("add.u32"), 63 * 256);
  EXPECT_TRUE(text.ends_with("add.u32 %x, %x, 1;\n\tst.global.u32 [%out_n0+248], %x;\nret; }"));
}

TEST_F(Passes, ALargeModuleLosesItsOtherKernelsFirst) {
  const std::string call = "call.uni f, (); st.global.u32 [%o], %x;",
                    callee = ".func f() { trap; }\n";
  given(call, callee + ".entry other() { ret; }\n");
  EXPECT_THAT(candidates(removeUnreached), IsEmpty());
  given(call, callee + ".func g() {" + std::string(1 << 16, ' ') +
                  "ret; }\n.global .u64 table[1] = {g};\n.entry other() { ret; }\n");
  EXPECT_TRUE(firstCandidate(removeUnreached).starts_with(callee + ".entry k("));
}

TEST_F(Passes, ACarryKeepsItsWriter) {
  given("add.cc.u32 %x, %x, 1; addc.u32 %a, 0, 0; st.global.u32 [%o], %a;");
  EXPECT_THAT(candidates(forwardOperands), IsEmpty());
  EXPECT_THAT(candidates(removeComputations), IsEmpty());
}

TEST_F(Passes, TheCleanUpRemovesACallThatOnlyComputesWhatNothingReads) {
  const std::string call = ".param .b32 r; call (r), f, (); ld.param.b32 %a, [r];";
  const std::string head = ".global .b32 g; .func (.param .b32 z) f() { st.param.b32 [z], 1;";
  given(call + "st.global.u32 [%o], 1;", head + "ret; }");
  EXPECT_EQ(cleaned(), "st.global.u32 [%rd0], 1;");
  given(call + "st.global.u32 [%o], %a;", head + "ret; }");
  EXPECT_THAT(cleaned(), HasSubstr("call"));
  given(call + "st.global.u32 [%o], 1;", head + "st.global.u32 [g], 1; ret; }");
  EXPECT_THAT(cleaned(), HasSubstr("call"));
}

TEST_F(Passes, TheCleanUpRemovesAChainOfCallsOfAnyLength) {
  std::string calls;
  for (int i = 0; i < 30; ++i)
    calls += "{ .param .b32 r, v; st.param.b32 [v], %x; call (r), f, (v); ld.param.b32 %x, [r]; }";
  given(calls + "ld.global.u32 %a, [%o]; st.global.u32 [%o+4], %a;",
        ".func (.param .b32 z) f(.param .b32 y) { st.param.b32 [z], 1; ret; }");
  EXPECT_EQ(cleaned(), "ld.global.u32 %r0, [%rd0]; st.global.u32 [%rd0+4], %r0;");
}

TEST_F(Passes, TheCleanUpRemovesDeadBranchesHoweverTheyNest) {
  std::string code = "not.b32 %a, %x;";
  for (int i = 0; i < 40; ++i)
    code = fmt::format(
        "setp.eq.u32 %p, %x, {0}; @%p bra else{0}; {1} bra end{0}; else{0}: not.b32 %b, %x; "
        "end{0}:",
        i, code);
  given(code + "st.global.u32 [%o], 1; setp.eq.u32 %p, %x, 9; @%p ret; not.b32 %a, %x;");
  EXPECT_EQ(cleaned(), "st.global.u32 [%rd0], 1;");
}

TEST_F(Passes, ConstantsGetSimpler) {
  given("add.u32 %a, %x, 2; st.global.u32 [%o+4], %a;");
  EXPECT_THAT(candidates(simplifyConstants),
              ElementsAre("%r0=7; add.u32 %r1, %r0, 0; st.global.u32 [%rd0+4], %r1;",
                          "%r0=7; add.u32 %r1, %r0, 1; st.global.u32 [%rd0+4], %r1;",
                          "%r0=7; add.u32 %r1, %r0, 2; st.global.u32 [%rd0], %r1;"));
}

TEST_F(Passes, BranchesGoAsRecordedOrTheOtherWayOrBecomeGuards) {
  given("setp.eq.u32 %p, %x, 0; @%p bra skip; not.b32 %x, %x; skip: st.global.u32 [%o], %x;");
  visited("@%p", {.enabled = true});
  EXPECT_THAT(candidates(foldBranches), ElementsAre("%r0=7; st.global.u32 [%rd0], %r0;"));
  EXPECT_THAT(candidates(forceBranches),
              ElementsAre("%r0=7; not.b32 %r0, %r0; st.global.u32 [%rd0], %r0;"));
  EXPECT_THAT(
      candidates(predicateBranches),
      ElementsAre(
          "%r0=7; setp.eq.u32 %p0, %r0, 0; @!%p0 not.b32 %r0, %r0; st.global.u32 [%rd0], %r0;"));
}

TEST_F(Passes, LoopsKeepTheirFirstOrALaterTrip) {
  given("again: add.u32 %x, %x, 1; setp.lt.u32 %p, %x, 9; @%p bra again; st.global.u32 [%o], %x;");
  visited("add", {.values = {{"%x", 8}}});
  visited("add", {.values = {{"%x", 9}}});
  EXPECT_THAT(candidates(flattenLoops),
              ElementsAre("%r0=7; add.u32 %r0, %r0, 1; st.global.u32 [%rd0], %r0;",
                          "%r0=8; add.u32 %r0, %r0, 1; st.global.u32 [%rd0], %r0;"));
}

TEST_F(Passes, EffectsGoOneByOne) {
  given("bar.sync 0; st.global.u32 [%o], 1; st.global.u32 [%o+4], 2;");
  EXPECT_THAT(candidates(removeEffects),
              ElementsAre("st.global.u32 [%rd0], 1; st.global.u32 [%rd0+4], 2;",
                          "bar.sync 0; st.global.u32 [%rd0+4], 2;",
                          "bar.sync 0; st.global.u32 [%rd0], 1;"));
}

TEST_F(Passes, TheCleanUpRemovesDeadLoopsAndUnreadMemoryButNothingUnknown) {
  given(R"(mov.u32 %a, 0;
    top: setp.eq.u32 %p, %a, %x; @%p bra done; add.u32 %a, %a, 1; bra top;
    done: not.b32 %b, %x; st.global.u32 [%o], %b;)");
  EXPECT_EQ(cleaned(), "%r0=7; not.b32 %r1, %r0; st.global.u32 [%rd0], %r1;");
  given(".shared .b32 cell; st.shared.u32 [cell], %x; st.global.u32 [%o], 1;");
  EXPECT_EQ(cleaned(), "st.global.u32 [%rd0], 1;");
  given("not.b32 %a, %x; frob %a; st.global.u32 [%o], 1;");
  EXPECT_EQ(cleaned(), "%r0=7; not.b32 %r1, %r0; frob %r1; st.global.u32 [%rd0], 1;");
}

}  // namespace
}  // namespace gpu_reduce::ptx
