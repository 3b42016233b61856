#include <gtest/gtest.h>

#include "languages/ptx/interpreter/interpreter.h"
#include "languages/ptx/parser.h"
#include "support/files.h"

namespace gpu_reduce::ptx {
namespace {

using Status = Execution::Status;

constexpr std::string_view kRulePrefix = "// rule: ";
constexpr uint32_t kVariants = 4;

/// All cases of the folder have this launch.
Execution run(const fs::path& path, uint32_t variant) {
  const Argument buffer = Argument::buffer(Blob::zeros(512));
  const Argument hundred{.bytes = Blob(std::string("\x64\0\0\0", 4))};
  return interpret(parse(Blob(readFile(path))), {"", {2}, {64}, 0, {buffer, buffer, hundred}},
                   {.stepLimit = 1 << 24, .variant = variant, .fileName = path.string()});
}

TEST(UserBugs, EachIsNamedUnderEverySchedule) {
  int count = 0;
  for (const fs::directory_entry& folder : fs::directory_iterator("corpus/user-bugs")) {
    if (!folder.is_directory())
      continue;
    ++count;
    const std::string text = readFile(folder.path() / "bug.ptx");
    const std::string rule = text.substr(0, text.find('\n')).substr(kRulePrefix.size());
    EXPECT_EQ(run(folder.path() / "bug.ptx", 0).diagnosis.rule, rule) << folder;
    for (uint32_t variant = 0; variant < kVariants; ++variant)
      EXPECT_EQ(run(folder.path() / "bug.ptx", variant).status, Status::Undefined)
          << folder << variant;
  }
  EXPECT_GE(count, 30);
}

TEST(UserBugs, NoTwinIsAccusedUnderAnySchedule) {
  for (const fs::directory_entry& folder : fs::directory_iterator("corpus/user-bugs")) {
    for (uint32_t variant = 0; folder.is_directory() && variant < kVariants; ++variant) {
      const Execution execution = run(folder.path() / "fixed.ptx", variant);
      EXPECT_EQ(execution.status, Status::Finished) << execution.diagnosis.message;
    }
  }
}

}  // namespace
}  // namespace gpu_reduce::ptx
