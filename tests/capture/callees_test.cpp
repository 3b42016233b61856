#include "capture/callees.h"

#include <gmock/gmock.h>

#include "oracles/validity/host/stand_in.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::capture {
namespace {

TEST(Callees, JoinTheUnitThatNeedsThemHoweverFar) {
  const TemporaryFolder folder;
  const auto unit = [&](const char* path, const std::string& code) {
    Source source(path, Blob("#define DEVICE __attribute__((device))\n" + code));
    source.flags.words = {"-nocudainc"};
    writeFile(folder / path, source.text.view());
    return source;
  };
  const Case program{
      {
          unit("app/main.cu",
               "DEVICE int outer(); __attribute__((global)) void k(int* p) { *p = outer(); }"),
          unit("app/other.cu", "DEVICE int outer(); DEVICE int other() { return outer(); }"),
          unit("lib/inner.cu", "DEVICE int inner() { return 1; }"),
          unit("lib/outer.cu", "DEVICE int inner(); DEVICE int outer() { return inner(); }"),
      },
      std::nullopt,
      std::make_shared<gpu_reduce::Setup>(gpu_reduce::Setup{.folder = folder.path()})};
  const std::vector<Case> units = cudaUnitsOf(program);
  EXPECT_THAT(
      withCallees(units[0], program, {}).sources[0].text.view(),
      testing::EndsWith("}\n#include \"../lib/outer.cu\"\n\n#include \"../lib/inner.cu\"\n"));
  EXPECT_EQ(withCallees(units[2], program, {}).sources, units[2].sources);
}

}  // namespace
}  // namespace gpu_reduce::capture
