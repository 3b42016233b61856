#include "support/output_folder.h"

#include <gtest/gtest.h>

namespace gpu_reduce {
namespace {

TEST(OutputFolder, IsNamedByTheShorterPath) {
  EXPECT_EQ(OutputFolder(fs::current_path() / "absent").name(), "absent");
  EXPECT_EQ(OutputFolder("/x/y").name(), "/x/y");
}

}  // namespace
}  // namespace gpu_reduce
