#include <gmock/gmock.h>

#include "oracles/execution/symbols.h"
#include "reducer/privacy.h"
#include "report/document.h"
#include "report/evidence/sass.h"
#include "report/evidence/shape.h"
#include "report/render/wording.h"
#include "report/triage/groups.h"

namespace gpu_reduce::report {
namespace {

using testing::ElementsAre;

TEST(Document, KeepsBackticksAsText) {
  EXPECT_EQ(code("a`b"), "`` a`b ``");
  Document document;
  document.listing("c", "// ``` $(date)\n");
  document.table({{"a"}, {"b|c"}});
  EXPECT_EQ(document.markdown(), "````c\n// ``` $(date)\n````\n\n| a |\n| --- |\n| b\\|c |\n");
}

TEST(Identity, LeavesPathsAndCommentsButNotCode) {
  const Identity identity{"/nfs/ada", "ada", "node7.lab.example"};
  EXPECT_EQ(identity.hide("-I/nfs/ada/include /home/bob/k.cu /scratch/ada/k.cu ada@node7"),
            "-I~/include ~/k.cu /scratch/user/k.cu user@host");
  EXPECT_EQ(identity.hide("int ada = 1;  // by ada on node7\n"),
            "int ada = 1;  // by user on host\n");
  EXPECT_EQ(identity.shellWord("-I/nfs/ada/my $(dir)"), "-I\"$HOME\"'/my $(dir)'");
}

/// Versions 1, 2 and so on, which are wrong (w), right (r), or could not be tried (?).
std::string rangeOf(std::string_view results) {
  using enum Result::Kind;
  std::vector<Variant> versions;
  for (const char result : results)
    versions.push_back({.result = {result == '?'   ? Unknown
                                   : result == 'w' ? Wrong
                                                   : Right},
                        .version = std::to_string(versions.size() + 1)});
  return describeRange(versions);
}

TEST(Wording, ARangeHoldsOnlyVersionsThatWereTried) {
  EXPECT_EQ(rangeOf("w?"), "");
  EXPECT_EQ(rangeOf("?ww?"),
            "It shows already in 2, and still in 3, the latest version that could be tried.");
  EXPECT_EQ(rangeOf("rw"), "It first shows in 2, the latest version that could be tried.");
  EXPECT_EQ(rangeOf("rwrw?r"), "It first shows in 2, and no longer shows in 6.");
}

TEST(Wording, ATimeIsNoFinerThanItWasMeasured) {
  EXPECT_EQ(describeTime(Seconds(4e-7)), "under 0.1 ms");
  EXPECT_EQ(describeTime(Seconds(0.00242)), "2.4 ms");
  EXPECT_EQ(describeTime(Seconds(0.2134)), "213 ms");
  EXPECT_EQ(describeTime(Seconds(12.34)), "12.3 s");
}

TEST(HostFile, CallsAKernelAsItsSourceWould) {
  EXPECT_EQ(nameInSource("k"), "k");
  EXPECT_EQ(nameInSource("_ZN12_GLOBAL__N_11kEPi"), "k");
  EXPECT_EQ(nameInSource("_ZN2ns1kIL4Kind1EEEvPi"), "ns::k<(Kind)1>");
  EXPECT_EQ(baseName("_ZN2ns1kIL4Kind1EEEvPi"), "k");
}

TEST(Sass, KeepsWhatComputesTheStoredValueAndMarksWhatDiffers) {
  const Sass right = readSass(R"(
    /*0000*/ LDC R1, c[0x0][0x28] ;
    /*0010*/ LDC.64 R2, c[0x0][0x218] ;
    /*0020*/ LDC R0, c[0x0][0x210] ;
    /*0030*/ MOV R0, R0 ;
    /*0040*/ ISETP.GE.AND P0, PT, RZ, R0, PT ;
    /*0050*/ SEL R0, RZ, 0x1, !P0 ;
    /*0060*/ STG.E desc[UR4][R2.64], R0 ;
    /*0070*/ EXIT ;
    /*0080*/ BRA `(.L_x_0);)");
  const Sass wrong = readSass(R"(
    /*0000*/ LDC R4, c[0x0][0x210] ;
    /*0010*/ ISETP.GT.AND P1, PT, RZ, R4, PT ;
    /*0020*/ SEL R5, RZ, 0x1, !P1 ;
    /*0030*/ STG.E desc[UR4][R2.64], R5 ;)");
  EXPECT_EQ(sideBySide(right.lines, wrong.lines, {"good", "bad"}, 16),
            "good                             bad\n"
            "LDC R0, c[0x0][0x210]            LDC R4, c[0x0][0x210]\n"
            "ISETP.GE.AND P0, PT, RZ, R0, PT  ISETP.GT.AND P1, PT, RZ, R4, PT  <--\n"
            "SEL R0, RZ, 0x1, !P0             SEL R5, RZ, 0x1, !P1\n"
            "STG.E desc[UR4][R2.64], R0       STG.E desc[UR4][R2.64], R5\n");
}

Signature signatureWith(const std::string& code) {
  const Shape shape = shapeOfPtx(
      Blob(".version 8.0\n.target sm_90\n.entry k() { .reg .b32 a; .reg .pred p; " + code + "}"));
  return {.culprit = "ptxas", .operations = {shape.telling.begin(), shape.telling.end()}};
}

TEST(Groups, LookPastEverydayOperationsButNotPastVersions) {
  std::vector<Signature> signatures = {
      signatureWith("set.ge.u32.s32 a, 0, a; set.eq.u32.u32 a, a, 1;"),
      signatureWith("lop3.b32 a, a, 0, a, 20; xor.b32 a, a, 1;"),
      signatureWith("lop3.b32 a, 1, 1, 1, 87; and.b32 a, a, 1;"),
      signatureWith("set.lt.u32.s32 a, a, 1; setp.ne.u32 p, a, 1; selp.u32 a, 1, 0, p;"),
      signatureWith("lop3.b32 a, 1, 1, 1, 87;")};
  signatures[4].fixedIn = {"12.8.93"};
  EXPECT_THAT(groupByCause(signatures),
              ElementsAre(ElementsAre(0, 3), ElementsAre(1, 2), ElementsAre(4)));
}

}  // namespace
}  // namespace gpu_reduce::report
