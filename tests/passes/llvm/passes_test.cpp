#include "passes/llvm/passes.h"

#include <gmock/gmock.h>

#include "passes/llvm/language.h"
#include "support/error.h"

namespace gpu_reduce::ir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Edits = std::vector<Edit> (*)(const Subject&);

Case caseOf(const std::string& text) { return {.sources = {{"k.ll", Blob(text)}}}; }

std::string textOf(const Case& result) { return std::string(result.sources[0].text.view()); }

std::string cleaned(const Case& candidate) {
  return textOf(LlvmIr().tidy(LlvmIr().cleanUp(candidate)));
}

/// Every candidate of a pass, after the clean-up.
std::vector<std::string> candidates(Edits pass, const Case& original, const Trace& trace = {}) {
  std::vector<std::string> texts;
  for (const Edit& edit : pass(Subject(original, trace)))
    texts.push_back(cleaned(apply(original, edit)));
  return texts;
}

TEST(IrSyntax, FindsOperandsWithTheirTypesAsWritten) {
  const Module module(Blob(R"(%pair = type { i32, i32 }
define i32 @f(%pair addrspace(1)* noundef align 4 %0, i32) {
  %3 = getelementptr inbounds %pair, %pair addrspace(1)* %0, i64 0, i32 1
  %4 = tail call range(i32 0, 9) i32 (i32, ...) @g(i32 signext %1, <2 x i8> <i8 1, i8 2>) #0
  switch i32 %4, label %"a b" [
    i32 7, label %"a b"
  ]
"a b": %x = phi i32 [ -1, %2 ], [ -1, %2 ]
  ret i32 %x
})"));
  const Function& function = module.functions.at(0);
  EXPECT_EQ(function.blocks.at(0).name, "%2");
  EXPECT_EQ(function.typeOf("%0"), "%pair addrspace(1)*");
  EXPECT_EQ(function.typeOf("%1"), "i32");
  EXPECT_EQ(function.usesOf("%2").size(), 2);
  const auto instructions = function.instructions();
  ASSERT_EQ(instructions.size(), 5);
  EXPECT_EQ(instructions[1]->callee, "@g");
  EXPECT_EQ(instructions[1]->items.size(), 2);
  EXPECT_EQ(instructions[1]->operands.size(), 1);
  EXPECT_THAT(instructions[2]->labels, ElementsAre("%\"a b\"", "%\"a b\""));
}

TEST(IrSyntax, RejectsWhatHasNoOutline) {
  for (const char* text : {"define void @f() {", "define void @f()", "define void @f() {\na:\n}",
                           "@s = c\"open", "define {}", "define void @f() {\n%x = phi i8 [1]\n}"})
    EXPECT_THROW(Module{Blob(text)}, Error) << text;
}

const Case kLoop = caseOf(R"(define i32 @f(i32 %0) {
  br label %2

2: ; preds = %1, %2
  %3 = phi i32 [ %0, %1 ], [ %4, %2 ]
  %4 = mul i32 %3, 3
  %5 = call i1 @llvm.more(i32 %4) #0
  br i1 %5, label %2, label %6, !llvm.loop !0

6:
  ret i32 %4
}
declare i1 @llvm.more(i32)
attributes #0 = { nounwind }
!0 = distinct !{!0}
)");

TEST(IrCleanUp, NamesValuesAndTheEntryBlock) {
  EXPECT_THAT(cleaned(kLoop), HasSubstr("(i32 %p1) {\nb1:\n  br label %b2\n\nb2:\n"
                                        "  %v1 = phi i32 [ %p1, %b1 ], [ %v2, %b2 ]\n"));
  EXPECT_LT(LlvmIr().measure(LlvmIr().cleanUp(kLoop)).detail, LlvmIr().measure(kLoop).detail);
}

TEST(IrPasses, DecidingABranchUnrollsOneTripAndLeavesNothingUnused) {
  EXPECT_THAT(
      candidates(decideBranches, kLoop),
      testing::Contains("define i32 @f(i32 %p1) {\n  %v1 = mul i32 %p1, 3\n  ret i32 %v1\n}\n"));
}

TEST(IrPasses, DecideSwitches) {
  const Case original = caseOf(R"(define i8 @f(i8 %x) {
  switch i8 %x, label %a [
    i8 1, label %b
  ]
a:
  ret i8 10
b:
  ret i8 20
}
)");
  EXPECT_THAT(candidates(decideBranches, original),
              ElementsAre("define i8 @f(i8 %x) {\n  ret i8 20\n}\n",
                          "define i8 @f(i8 %x) {\n  ret i8 10\n}\n"));
}

TEST(IrPasses, ForwardOperandsOfTheSameTypeAndStoredValues) {
  const Case original = caseOf(R"(define i8 @f(i1 %c, i8 %x, i8* %p) {
  store i8 %x, i8* %p
  %y = load i8, i8* %p
  %z = select i1 %c, i8 %y, i8 4
  ret i8 %z
}
)");
  EXPECT_THAT(candidates(forwardOperands, original), ElementsAre(HasSubstr("%p\n  ret i8 %y")));
  EXPECT_THAT(candidates(forwardStores, original),
              ElementsAre(HasSubstr("%p\n  %z = select i1 %c, i8 %x, i8 4")));
}

TEST(IrPasses, InlineACallAndDropUnusedParameters) {
  const Case original = caseOf(R"(define internal i8 @twice(i8 %unused, i8 %x) {
  %y = add i8 %x, %x
  ret i8 %y
}
define i8 @f(i8 %a) {
  %r = call i8 @twice(i8 1, i8 noundef %a)
  ret i8 %r
}
)");
  EXPECT_THAT(cleaned(original), HasSubstr("@twice(i8 noundef %a)"));
  EXPECT_THAT(candidates(inlineCalls, original),
              ElementsAre("define i8 @f(i8 %a) {\n  %i1 = add i8 %a, %a\n  ret i8 %i1\n}\n"));
}

TEST(IrPasses, RemoveAttributesButNotWhatRestrainsACompiler) {
  const Case original =
      caseOf(R"(define dso_local void @f(ptr noundef align 8 dereferenceable(4) %p) convergent {
  store volatile i8 1, ptr %p, align 1, !tbaa !0
  ret void
}
!0 = !{}
)");
  const Trace none;
  Combination all;
  for (const Edits pass : {removeAttributes, removeMetadata})
    for (const Edit& edit : pass(Subject(original, none)))
      EXPECT_TRUE(all.add(edit));
  EXPECT_EQ(cleaned(apply(original, all.merged())),
            "define void @f(ptr %p) convergent {\n  store volatile i8 1, ptr %p\n  ret void\n}\n");
}

TEST(IrPasses, IsolateAFunctionThatOnlyItsCallerKeptAlive) {
  const Case original = caseOf(R"(define weak_odr i8 @outer(i8 %a) #0 {
  %r = call i8 @inner(i8 %a)
  ret i8 %r
}
define linkonce_odr dso_local i8 @inner(i8 noundef %a) {
  ret i8 %a
}
)");
  EXPECT_THAT(candidates(isolateFunctions, original),
              ElementsAre(testing::EndsWith("}\ndeclare dso_local i8 @inner(i8 noundef %a)\n"),
                          "define dso_local i8 @inner(i8 noundef %a) {\n  ret i8 %a\n}\n"));
}

TEST(IrPasses, TrimTheSignatureOfAFunctionWithoutCallers) {
  const Case original = caseOf("define noundef i8 @f(i8 %a, ptr %b) {\n  ret i8 %a\n}\n");
  EXPECT_THAT(candidates(trimSignatures, original),
              ElementsAre("define noundef i8 @f(i8 %a) {\n  ret i8 %a\n}\n",
                          "define void @f(i8 %a, ptr %b) {\n  ret void\n}\n"));
}

TEST(IrPasses, ShortenAMangledNameToOneThatIsFree) {
  const Case original = caseOf(
      "@f1 = global ptr @_Z1gv\ndefine void @_Z1gv() {\n  call void @_Z1gv()\n  ret void\n}\n");
  EXPECT_THAT(
      candidates(shortenSymbols, original),
      ElementsAre("@f1 = global ptr @f2\ndefine void @f2() {\n  call void @f2()\n  ret void\n}\n"));
}

TEST(IrPasses, ObserveAndCutChangeTheLaunch) {
  const std::string text = R"(define ptx_kernel void @k(i32* %buffer) {
  %a = load i32, i32* %buffer
  %b = xor i32 %a, 1
  store i32 %b, i32* %buffer
  ret void
}
)";
  Case original = caseOf(text);
  original.launch = Launch{.arguments = {Argument::buffer(Blob::zeros(4), Element::U32)}};
  Trace trace;
  trace.sites[text.find("%a =")].visits = {{.values = {{"", 6}}}};
  trace.sites[text.find("store")].wroteWrongOutput = true;

  EXPECT_THAT(candidates(observeValues, original, trace),
              ElementsAre("define ptx_kernel void @k(i32* %buffer, i32* %out1) {\n"
                          "  %a = load i32, i32* %buffer\n"
                          "  store i32 %a, i32* %out1\n  ret void\n}\n"));
  const Case cut = apply(original, cutValues(Subject(original, trace)).at(0));
  EXPECT_THAT(cleaned(cut), HasSubstr("%buffer, i32 %in1) {\n  %b = xor i32 %in1, 1\n"));
  EXPECT_EQ(cut.launch->arguments.at(1), Argument::scalar(6, Element::U32));
}

TEST(IrCleanUp, LeavesKeptRegionsAlone) {
  const std::string text =
      "define void @f(i8 %x) {\n  ; gpu-reduce: keep\n  %dead = add i8 %x, 1\n"
      "  ; gpu-reduce: end\n  ret void\n}\n";
  EXPECT_EQ(cleaned(caseOf(text)), text);
}

}  // namespace
}  // namespace gpu_reduce::ir
