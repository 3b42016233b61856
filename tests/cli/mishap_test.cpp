// A reduction that is stopped, killed or hindered loses nothing.

#include <csignal>
#include <thread>

#include "support/process_table.h"
#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::HasSubstr;
using testing::Not;

class Mishap : public CommandTest {
 protected:
  /// A bad side that runs `action` once a reduction has saved its first gain, unless there is a
  /// file "calm".
  void writeCaseWith(std::string_view action, std::string_view output = "out") const {
    writeCase(kernel(kSquare), std::string(kLaunch) +
                                   "[good]\nrun = \"interpreter\"\n[bad]\nrun = "
                                   "\"interpreter\"\ncompile = \"{case}/compile {in} {out}\"\n");
    write("case/compile",
          fmt::format(R"(#!/bin/sh
top='{0}'
if [ ! -e "$top/calm" ] && [ -e "$top/{1}/k.ptx" ] && ! cmp -s "$top/{1}/k.ptx" "$top/case/k.ptx"; then
  {2}
fi
exec "$top/case/miscompile" square "$1" "$2"
)",
                      folder.path().native(), output, action),
          /*executable=*/true);
  }

  static constexpr const char* kStall = R"(echo $$ >"$top/pid"; touch "$top/stalled"; sleep 100)";

  /// Returns once the compiler has stalled.
  std::unique_ptr<Child> startStalling(Words words = {"-o", "out"}) const {
    words.insert(words.begin(), {"reduce", "case", "-j", "1"});
    Command marked = command(words);
    marked.environment["STARTED_IN"] = folder.path();
    return startUntilStalled(marked);
  }

  bool hasProcesses() const { return !processesWith("STARTED_IN", folder.path().native()).empty(); }

  /// Without help, the stalled compiler would outlast this.
  void awaitJanitor() const {
    for (const auto end = Clock::now() + Seconds(60); hasProcesses() && Clock::now() < end;)
      std::this_thread::sleep_for(Seconds(0.01));
  }
};

TEST_F(Mishap, TheTimeLimitLeavesAValidCase) {
  writeCaseWith(kStall);
  EXPECT_EQ(gpuReduce({"reduce", "case", "-o", "out", "--time-limit", "0.5"}).exit.code, 0);
  write("calm", "");
  const nlohmann::json result = nlohmann::json::parse(read("out/result.json")),
                       again = check("out");
  EXPECT_EQ(result["complete"], false);
  EXPECT_EQ(again["verdict"], "mismatch");
  for (const char* key : {"verdict", "wrong"})
    EXPECT_EQ(again[key], result[key]) << again;
}

TEST_F(Mishap, CtrlCLeavesAValidCaseAndNoProcess) {
  writeCaseWith(kStall);
  const auto child = startStalling();
  child->kill(SIGINT);
  ASSERT_TRUE(child->ended(Seconds(60)));
  EXPECT_EQ(child->finish().code, 130);
  EXPECT_EQ(kill(std::stoi(read("pid")), 0), -1);
  awaitJanitor();
  EXPECT_FALSE(hasProcesses());
  write("calm", "");
  EXPECT_EQ(check("out")["verdict"], "mismatch");
}

TEST_F(Mishap, AKillLeavesNoProcessAndTheSameCommandResumes) {
  writeCaseWith(kStall, "case.reduced");
  EXPECT_EQ(startStalling({})->finish().signal, SIGKILL);
  awaitJanitor();
  EXPECT_FALSE(hasProcesses());
  write("calm", "");
  EXPECT_EQ(check("case.reduced")["verdict"], "mismatch");

  EXPECT_THAT(gpuReduce({"reduce", "case"}).errors, HasSubstr("resuming from case.reduced;"));
  const auto result = nlohmann::json::parse(read("case.reduced/result.json"));
  EXPECT_EQ(result["original"]["instructions"], 10);
  EXPECT_EQ(result["reduced"]["instructions"], 5);
}

TEST_F(Mishap, TheResultOfAnotherInputIsNotResumed) {
  writeCaseWith(kStall);
  startStalling()->finish();
  write("calm", "");
  write("case/k.ptx", kernel(std::string("not.b32 %x, %x;") + kSquare));
  EXPECT_THAT(gpuReduce({"reduce", "case", "-o", "out"}).errors, Not(HasSubstr("resum")));
}

TEST_F(Mishap, ASecondRunOnTheSameFolderIsRefused) {
  writeCaseWith(kStall);
  const auto first = startStalling();
  const Finished second = gpuReduce({"reduce", "case", "-o", "out"});
  EXPECT_EQ(second.exit.code, 2);
  EXPECT_THAT(second.errors, HasSubstr("another gpu-reduce is writing to"));
  first->kill(SIGINT);
  EXPECT_TRUE(first->ended(Seconds(60)));
}

TEST_F(Mishap, ACompilerThatFindsNoRoomEndsTheRunRatherThanRejectACandidate) {
  writeCaseWith(R"(LC_ALL=C exec cp "$1" /dev/full)");
  const Finished finished = gpuReduce({"reduce", "case", "-o", "out"});
  EXPECT_EQ(finished.exit.code, 2);
  EXPECT_THAT(finished.errors, HasSubstr("no space is left on that disk"));
  write("calm", "");
  EXPECT_EQ(check("out")["verdict"], "mismatch");
}

TEST_F(Mishap, ACompilerThatStopsWorkingIsAnError) {
  writeCaseWith("echo 'no licence' >&2; exit 1");
  const Finished finished = gpuReduce({"reduce", "case", "-o", "out"});
  EXPECT_EQ(finished.exit.code, 2);
  EXPECT_THAT(finished.errors, HasSubstr("no licence"));
  EXPECT_EQ(nlohmann::json::parse(read("out/result.json"))["complete"], false);
}

TEST_F(Mishap, ACompilerThatIsKilledOnceHasNotCrashed) {
  writeCaseWith("true");
  write("case/compile",
        fmt::format("#!/bin/sh\nmkdir '{}' && kill -KILL $$\nexec cp \"$1\" \"$2\"\n",
                    (folder / "once").native()),
        /*executable=*/true);
  EXPECT_EQ(check("case")["verdict"], "agree");
  EXPECT_TRUE(fs::exists(folder / "once"));
}

TEST_F(Mishap, ACompilerThatFloodsItsOutputCostsOneCandidate) {
  writeCaseWith(R"(touch "$top/calm"; exec yes)");
  EXPECT_EQ(reduce()["complete"], true);
  EXPECT_TRUE(fs::exists(folder / "calm"));
}

}  // namespace
}  // namespace gpu_reduce
