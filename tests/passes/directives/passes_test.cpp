#include "passes/directives/passes.h"

#include <gmock/gmock.h>

namespace gpu_reduce::offload {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> candidates(std::string_view name, const std::string& file,
                                    const std::string& text) {
  const Case input{{{file, Blob(text)}}};
  std::vector<Pass> passes;
  addPasses(input, passes);
  std::vector<std::string> texts;
  for (const Pass& pass : passes)
    if (pass.info.name == name)
      for (const Edit& edit : pass.edits())
        texts.emplace_back(apply(input, edit).sources[0].text.view());
  return texts;
}

TEST(DirectivePasses, RemoveADirectiveWithItsEnd) {
  EXPECT_THAT(
      candidates("acc-directives", "a.f90",
                 "!$ACC DATA &\n!$ACC COPY(a)\n!$acc wait\nx = 1\n!$acc end data\n"),
      ElementsAre("!$acc wait\nx = 1\n", "!$ACC DATA &\n!$ACC COPY(a)\nx = 1\n!$acc end data\n"));
}

TEST(DirectivePasses, RemoveClausesButNotTheOnlyOneOfAnUpdate) {
  EXPECT_THAT(candidates("acc-clauses", "a.c", "#pragma acc kernels async copy(a)\n"),
              ElementsAre("#pragma acc kernels copy(a)\n", "#pragma acc kernels async\n"));
  EXPECT_THAT(candidates("acc-clauses", "a.c", "#pragma acc update self(a)\n"), IsEmpty());
}

TEST(DirectivePasses, RemoveVariablesAndSections) {
  EXPECT_THAT(candidates("acc-variables", "a.c", "#pragma acc data copy(a[0:n], b)\n"),
              ElementsAre("#pragma acc data copy(b)\n", "#pragma acc data copy(a, b)\n",
                          "#pragma acc data copy(a[0:n])\n"));
}

TEST(DirectivePasses, RemoveClausesAndLevelsOfOpenMp) {
  EXPECT_THAT(candidates("acc-clauses", "a.c", "#pragma omp target nowait map(to: a)\n"),
              ElementsAre("#pragma omp target map(to: a)\n", "#pragma omp target nowait\n"));
  EXPECT_THAT(candidates("omp-levels", "a.c", "#pragma omp target teams distribute parallel for\n"),
              testing::UnorderedElementsAre("#pragma omp target parallel for\n",
                                            "#pragma omp target teams distribute\n"));
}

TEST(DirectivePasses, ShrinkCounts) {
  EXPECT_THAT(candidates("acc-counts", "a.f", "c$acc parallel num_gangs(2) vector_length(128)\n"),
              ElementsAre("c$acc parallel num_gangs(1) vector_length(128)\n",
                          "c$acc parallel num_gangs(2) vector_length(32)\n",
                          "c$acc parallel num_gangs(2) vector_length(64)\n"));
}

TEST(DirectivePasses, TurnAParallelLoopIntoParallel) {
  EXPECT_THAT(candidates("acc-uncombine", "a.c", "#pragma acc parallel loop gang copy(a)\n"),
              ElementsAre("#pragma acc parallel copy(a)\n"));
}

TEST(DirectivePasses, KeepTheLoopsOfARoutineParallel) {
  const std::string text = "!$acc routine vector\n!$acc loop vector\n";
  EXPECT_THAT(candidates("acc-clauses", "a.f90", text), IsEmpty());
  EXPECT_THAT(candidates("acc-directives", "a.f90", text), ElementsAre("!$acc loop vector\n"));
}

}  // namespace
}  // namespace gpu_reduce::offload
