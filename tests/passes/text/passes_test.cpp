#include "passes/text/passes.h"

#include <gmock/gmock.h>

#include "passes/table.h"
#include "passes/text/language.h"
#include "reducer/search.h"

namespace gpu_reduce::text {
namespace {

using testing::ElementsAre;

Case caseOf(const std::string& text, const std::string& name = "a.c") {
  return {.sources = {{name, Blob(text)}}};
}

std::vector<std::string> candidates(std::vector<Edit> (*pass)(const Case&), const Case& original) {
  std::vector<std::string> texts;
  for (const Edit& edit : pass(original))
    texts.emplace_back(apply(original, edit).sources[0].text.view());
  return texts;
}

TEST(TextPasses, RemoveCommentsButNotStringsOrDirectives) {
  EXPECT_THAT(candidates(removeComments, caseOf("  // a\nint/* b */x = \"//\";")),
              ElementsAre("int/* b */x = \"//\";", "  // a\nint x = \"//\";"));
  EXPECT_THAT(candidates(removeComments, caseOf("!$acc loop\n! a\nx = a // b\n", "a.F90")),
              ElementsAre("!$acc loop\nx = a // b\n"));
}

TEST(TextPasses, RemoveLinesUpToAnUnfinishedLast) {
  EXPECT_THAT(candidates(removeLines, caseOf("a\n\nb")), ElementsAre("\nb", "a\nb", "a\n\n"));
}

TEST(TextPasses, RemoveStatementsAtEveryDepth) {
  EXPECT_THAT(candidates(removeStatements, caseOf("struct S {};\nf() { for (;;) a; b; }\n")),
              ElementsAre("f() { for (;;) a; b; }\n", "struct S {};\n",
                          "struct S {};\nf() { b; }\n", "struct S {};\nf() { for (;;) a; }\n"));
}

TEST(TextPasses, KeepBracketsBalanced) {
  const Case call = caseOf("x = f(a, g[b]) + ')' + (;");
  EXPECT_THAT(candidates(emptyBrackets, call),
              ElementsAre("x = f() + ')' + (;", "x = f(a, g[]) + ')' + (;"));
  EXPECT_THAT(candidates(removeBrackets, call),
              ElementsAre("x = f + ')' + (;", "x = f(a, g) + ')' + (;"));
  EXPECT_THAT(candidates(removeListItems, call),
              ElementsAre("x = f(g[b]) + ')' + (;", "x = f(a) + ')' + (;"));
  EXPECT_THAT(candidates(unwrapBrackets, caseOf("-f(a);")), ElementsAre("-f a;", "-a;"));
}

TEST(TextPasses, RemoveTokensAndShortRuns) {
  EXPECT_THAT(candidates(removeTokens, caseOf("(a<<1e-3)")),
              ElementsAre("(<<1e-3)", "(a 1e-3)", "(a<<)"));
  EXPECT_THAT(candidates(removeTokenRuns, caseOf("{a+(b)}")), ElementsAre("{(b)}", "{}", "{a}"));
  EXPECT_THAT(candidates(simplifyNumbers, caseOf("7+0x1e+x2")), ElementsAre("7+0+x2", "7+1+x2"));
  EXPECT_THAT(candidates(simplifyNumbers, caseOf("40<40")),
              ElementsAre("0<40", "40<0", "1<40", "40<1", "2<2", "8<8"));
}

TEST(PlainText, ReadsCommentsAndStringsThatNeverEndOnce) {
  std::string text = "'";
  for (int i = 0; i < 100000; ++i)
    text += "/* \\' ";
  EXPECT_EQ(measure(caseOf(text)).units, 300001);
}

TEST(PlainText, StandsInForALanguageThatNestsTooDeeply) {
  const auto isPlain = [](const std::string& text, const std::string& name) {
    return dynamic_cast<PlainText*>(languageOf(caseOf(text, name)).get()) != nullptr;
  };
  std::string sum = "1";
  for (int i = 0; i < 4100; ++i)
    sum += "+1";
  const std::string bracketed = std::string(257, '(') + "1" + std::string(257, ')');
  for (const std::string& value : {std::string("1"), sum, bracketed}) {
    EXPECT_EQ(isPlain("int x = " + value + ";", "a.c"), value != "1");
    EXPECT_EQ(isPlain("x = " + value + "\nend\n", "a.f90"), value != "1");
  }
}

TEST(PlainText, ReducesSeveralFilesToWhatTheOracleNeeds) {
  struct NeedsTwoWords : Oracle {
    bool test(const Case& candidate, const std::stop_token& /*stop*/) override {
      return candidate.sources[0].text.view().find("(needle") != std::string::npos &&
             candidate.sources[1].text.view().find("pin") != std::string::npos;
    }
  } oracle;
  const Case original{.sources = {{"a.txt", Blob("hay {\n  hay(needle, hay); // hay\n}\nhay\n")},
                                  {"b.txt", Blob("hay\n[hay, pin, 12]\n")}}};
  const Case result = search(original, PlainText(), oracle, {});
  EXPECT_EQ(measure(result).units, 4);
}

}  // namespace
}  // namespace gpu_reduce::text
