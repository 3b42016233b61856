#include "languages/directives/directives.h"

#include <gmock/gmock.h>

namespace gpu_reduce::offload {
namespace {

std::string respelled(std::string_view source, Form form) {
  std::string text;
  for (const Directive& directive : parse(source, form))
    text += spell(directive, source, form);
  return text;
}

std::string_view textOf(std::string_view source, Range range) {
  return source.substr(range.begin, range.end - range.begin);
}

TEST(Directives, FreeFormInAnyCaseWithContinuations) {
  const std::string source =
      "x = 1\r\n"
      "\t!$ACC Parallel Loop PCOPY(A(1:n, :), &  ! why\r\n"
      "  !$acc& b%c), reduction( + : s) gang\r\n"
      "!$accelerate\r\n";
  const std::vector<Directive> directives = parse(source, Form::Free);
  ASSERT_EQ(directives.size(), 1);
  EXPECT_EQ(directives[0].line, 2);
  EXPECT_EQ(directives[0].compute(), "parallel");
  EXPECT_TRUE(directives[0].lists("copy", "a"));
  EXPECT_EQ(textOf(source, directives[0].nameRange), "Parallel Loop");
  EXPECT_EQ(textOf(source, directives[0].clauses[0].arguments[1].range), "b%c");
  EXPECT_EQ(textOf(source, directives[0].clauses[1].range), "reduction( + : s)");
  EXPECT_EQ(respelled(source, Form::Free),
            "\t!$ACC parallel loop copy(A(1:n, :), b%c) reduction(+:s) gang\r\n");
}

TEST(Directives, FixedFormStaysWithinItsColumns) {
  const std::string source =
      "C$ACC DATA COPYIN(TEMPERATURE, SALINITY, DENSITY)\n"
      "*$ACC1 COPYOUT(PRESSURE, VELOCITY)\n"
      "c$acc end data\n";
  EXPECT_EQ(respelled(source, Form::Fixed),
            "C$ACC data copyin(TEMPERATURE, SALINITY, DENSITY) copyout(PRESSURE,\n"
            "C$ACC& VELOCITY)\n"
            "c$acc end data\n");
}

TEST(Directives, PragmasButNotCommentsOrStrings) {
  const std::string source =
      "/*\n#pragma acc wait\n*/ char* s = \"/*\";\n"
      "  # pragma acc enter data copyin(a[0:n], \\\n B) /* c */ async(f(1, 2)) // d\n"
      "#pragma acc wait(1, 2)";
  EXPECT_EQ(parse(source, Form::C).back().line, 6);
  EXPECT_EQ(respelled(source, Form::C),
            "  # pragma acc enter data copyin(a[0:n], B) async(f(1, 2))\n#pragma acc wait(1, 2)\n");
}

TEST(Directives, EndsFindTheirConstructs) {
  const std::vector<Directive> directives = parse(
      "!$acc data\n!$acc kernels loop\n!$acc parallel\n!$acc loop\n!$acc end parallel\n"
      "!$acc enddata\n!$acc\n!$acc update host(a[",
      Form::Free);
  std::vector<std::optional<size_t>> partners;
  partners.reserve(directives.size());
  for (const Directive& directive : directives)
    partners.push_back(directive.partner);
  const auto none = std::nullopt;
  EXPECT_THAT(partners, testing::ElementsAre(5, none, 4, none, 2, 0, none, none));
}

}  // namespace
}  // namespace gpu_reduce::offload
