#include <gmock/gmock.h>

#include "oracles/toolchain/compiler.h"
#include "oracles/toolchain/intake.h"
#include "reducer/case_reader.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

TEST(Headers, AreFoundBesideTheSourceOrAmongTheSources) {
  const TemporaryFolder folder;
  writeFile(folder / "a.c", "#include \"sub/b.h\"\n#include \"c.h\"\nint main() { return B + C; }");
  writeFile(folder / "sub/b.h", "#define B 1");
  writeFile(folder / "c.h", "#define C 2");
  const Case program =
      takeIn(readCase({{folder / "a.c", folder / "c.h"}, {{"good", {"gcc"}}, {"bad", {"gcc"}}}}),
             [] { return 0; }, {});
  EXPECT_EQ(Compiler().build(program, program.setup->good, {}, {}).format, Format::Executable);
  EXPECT_THAT(program.setup->included, testing::ElementsAre(testing::Key("sub/b.h")));
  EXPECT_THAT(completeCommand({"nvcc"}, Goal::Program, {"a.cu", "b.cuh"}, "out"),
              testing::ElementsAre("nvcc", "a.cu", "-o", "out"));
}

}  // namespace
}  // namespace gpu_reduce
