#include "reducer/edit.h"

#include <gmock/gmock.h>

namespace gpu_reduce {
namespace {

Argument number(uint64_t value) { return Argument::scalar(value, Element::U32); }

const Case kDigits{.sources = {{"digits", Blob("0123456789")}},
                   .launch = Launch{.arguments = {number(1), number(2)}}};

std::string combined(const std::vector<Patch>& patches) {
  Combination combination;
  for (const Patch& patch : patches)
    if (!combination.add(Edit{{patch}}))
      return "conflict";
  return std::string(apply(kDigits, combination.merged()).sources[0].text.view());
}

TEST(Edit, ShrinksClustersWithTheirGrid) {
  Case clustered = kDigits;
  clustered.launch->grid = {8, 4};
  clustered.launch->cluster = {4, 2};
  EXPECT_EQ(apply(clustered, {.grid = Dim3{4, 2}}).launch->cluster, (Dim3{4, 2}));
  EXPECT_EQ(apply(clustered, {.grid = Dim3{6, 1}}).launch->cluster, Dim3{2});
}

TEST(Combination, JoinsPatchesThatAreApartOrTouch) {
  EXPECT_EQ(combined({{7, 9, "x"}, {1, 3}, {3, 4, "y"}}), "0y456x9");
  EXPECT_EQ(combined({{2, 4, "r"}, {2, 2, "a"}, {2, 2, "b"}, {4, 4, "c"}}), "01abrc456789");
}

TEST(Combination, CountsEqualPatchesOnceAndLetsRemovalsNest) {
  EXPECT_EQ(combined({{2, 2, "a"}, {2, 2, "a"}, {5, 6, "b"}, {5, 6, "b"}}), "01a234b6789");
  EXPECT_EQ(combined({{3, 4}, {6, 7}, {1, 8}, {2, 3}}), "089");
}

TEST(Combination, RefusesOtherOverlaps) {
  EXPECT_EQ(combined({{1, 4}, {3, 6}}), "conflict");
  EXPECT_EQ(combined({{1, 4}, {2, 3, "x"}}), "conflict");
  EXPECT_EQ(combined({{1, 4}, {2, 2, "x"}}), "conflict");
  EXPECT_EQ(combined({{2, 2, "x"}, {1, 4}}), "conflict");
  EXPECT_TRUE(Combination({.grid = Dim3{2}}).conflictsWith({.grid = Dim3{3}}));
}

TEST(Apply, PassesArgumentsInTheOrderOfTheirParameters) {
  const Patch first{9, 9, "a", 0, std::make_shared<Argument>(number(3))},
      second{9, 9, "b", 0, std::make_shared<Argument>(number(4))};
  const Case result =
      apply(kDigits, {.patches = {first, second, first}, .arguments = {{0, std::nullopt}}});
  EXPECT_EQ(result.launch->arguments, (std::vector{number(2), number(3), number(4)}));
}

}  // namespace
}  // namespace gpu_reduce
