#include <unistd.h>

#include <future>
#include <thread>

#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::HasSubstr;

class Script : public CommandTest {
 protected:
  Script() { writeCase(kernel(kSquare), kLaunch + sidesWith("square")); }
  /// The server ends when idle, and leaves nothing in its folder.
  ~Script() override {
    std::error_code error;
    for (int wait = 0; wait < 6000 && fs::exists(sockets) && !fs::remove(sockets, error); ++wait)
      std::this_thread::sleep_for(Seconds(0.01));
  }

  void print() const {
    const Finished finished = gpuReduce({"script", "case", "--idle", "0.5"});
    ASSERT_TRUE(finished.succeeded()) << finished.errors;
    write("test.sh", finished.output, /*executable=*/true);
  }
  Finished test(const fs::path& where, Words words = {}) const {
    words.insert(words.begin(), {"sh", folder / "test.sh"});
    return runToEnd({words, folder / where, {{"TMPDIR", "/nonexistent"}}}, Seconds(300));
  }
  int statusFor(const std::string& name, const std::string& ptx) const {
    write(fs::path(name) / "k.ptx", ptx);
    return test(name).exit.code;
  }

  const fs::path sockets = folder / fmt::format("tmp/gpu-reduce-{}", geteuid());
};

TEST_F(Script, PassesOnlyValidCandidatesWithTheSymptom) {
  print();
  const std::pair<std::string, int> candidates[] = {
      {kernel("mul.hi.s32 %y, %x, %x;"), 0},
      {kernel("mov.b32 %y, %x;"), 1},
      {kernel("and.b32 %r2, %r1, 0; or.b32 %x, %x, %r2;\nmul.hi.s32 %y, %x, %x;"),
       1},                                                                 // Never written.
      {kernel("or.b32 %x, %r1, 0x80000000;\nmul.hi.s32 %y, %x, %x;"), 1},  // Uninitialised.
      {"no PTX", 1},
      {"", 1}};
  std::vector<std::future<int>> statuses;
  for (const auto& [ptx, status] : candidates)
    statuses.push_back(std::async(std::launch::async, [&, name = std::to_string(statuses.size())] {
      return statusFor(name, ptx);
    }));
  for (size_t i = 0; i < statuses.size(); ++i)
    EXPECT_EQ(statuses[i].get(), candidates[i].second) << candidates[i].first;
  EXPECT_EQ(fs::status(sockets).permissions(), fs::perms::owner_all);
}

TEST_F(Script, TakesTheCandidateAsAnArgument) {
  print();
  write("draft-17.ptx", kernel("mov.b32 %y, %x;"));
  EXPECT_EQ(test("case", {"../draft-17.ptx"}).exit.code, 1);
  EXPECT_EQ(test(".", {"case/k.ptx"}).exit.code, 0);
  EXPECT_THAT(test(".").errors, HasSubstr("there is no k.ptx"));
}

TEST_F(Script, FollowsChangesToTheCase) {
  print();
  EXPECT_EQ(test("case").exit.code, 0);
  writeCase(kernel(kSquare), kLaunch + sidesWith("none"));
  const Finished finished = test("case");
  EXPECT_EQ(finished.exit.code, 1);
  EXPECT_THAT(finished.errors, HasSubstr("the case itself: agree"));
}

TEST_F(Script, RefusesAFolderThatOthersCanOpen) {
  print();
  fs::create_directory(sockets);
  fs::permissions(sockets, fs::perms::all);
  const Finished finished = test("case");
  EXPECT_EQ(finished.exit.code, 2);
  EXPECT_THAT(finished.errors, HasSubstr("only you can open"));
}

}  // namespace
}  // namespace gpu_reduce
