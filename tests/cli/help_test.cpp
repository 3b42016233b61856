// What helps a user to find the way: --help, the man page, completion, slips and doctor.
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::UnorderedElementsAreArray;

class Help : public CommandTest {
 protected:
  static Words matches(const std::string& text, const RE2& pattern) {
    Words all;
    re2::StringPiece rest(text);
    for (std::string one; RE2::FindAndConsume(&rest, pattern, &one);)
      all.push_back(one);
    return all;
  }

  /// What bash offers for the last of the words.
  Words completed(const std::string& words) const {
    write("completion", gpuReduce({"completion", "bash"}).output);
    const std::string script = fmt::format(
        R"(. ./completion; COMP_WORDS=(gpu-reduce {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
           _gpu_reduce gpu-reduce "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}")",
        words);
    return matches(runToEnd({{"bash", "-c", script}, folder.path()}, Seconds(60)).output, "(\\S+)");
  }

  std::string errorFor(const Words& words) const {
    const Finished finished = gpuReduce(words);
    EXPECT_EQ(finished.exit.code, 2);
    return finished.errors;
  }
};

TEST_F(Help, TheManualAndCompletionHaveEveryOptionOfEveryCommand) {
  const std::string manual = llvm::join(llvm::split(gpuReduce({"manual"}).output, '\\'), "");
  const Words commands = matches(gpuReduce({"--help"}).output, R"((?m)^  ([a-z]+)  )");
  ASSERT_THAT(commands, AllOf(Contains("reduce"), Contains("worker")));
  for (const std::string& name : commands) {
    const Finished help = gpuReduce({name, "--help"});
    EXPECT_EQ(help.exit.code, 0) << name;
    const Words options = matches(help.output, R"((?m)^  (?:-\w \[ )?(--[-\w]+))");
    EXPECT_THAT(completed(name + " --"), UnorderedElementsAreArray(options)) << name;
    for (const std::string& option : options)
      EXPECT_TRUE(option == "--help" || manual.find(option) != manual.npos) << option;
  }
}

TEST_F(Help, CompletionOffersCommandsAndChoices) {
  EXPECT_EQ(completed("re"), (Words{"reduce", "report", "releases"}));
  EXPECT_EQ(completed("run case --side ''"), (Words{"good", "bad"}));
  EXPECT_EQ(completed("run ca"), Words());
}

TEST_F(Help, ASlipGetsWhatWasMeant) {
  writeCase(kernel(kSquare), kLaunch + sidesWith("square"));
  EXPECT_THAT(errorFor({"redcue", "case"}), HasSubstr("did you mean 'reduce'?"));
  EXPECT_THAT(errorFor({"case"}), HasSubstr("'gpu-reduce reduce case'"));
  EXPECT_THAT(errorFor({"reduce", "case", "--timelimit=3"}), HasSubstr("mean '--time-limit'?"));
  EXPECT_THAT(errorFor({"check", "case", "--bad", "ptxas", "-O3"}), HasSubstr("in quotes"));
  EXPECT_THAT(errorFor({"check", "case", "--arg", "7"}), HasSubstr("i32:7"));
}

TEST_F(Help, DoctorGivesVersionsAndCosts) {
  write("tools/ptxas-12.8", "#!/bin/sh\necho 'Cuda compilation tools, release 12.8, V12.8.93'\n",
        /*executable=*/true);
  Command doctor = command({"doctor", "--json"});
  doctor.environment["PATH"] = folder / "tools";
  const Finished finished = runToEnd(doctor, Seconds(300));
  EXPECT_EQ(finished.exit.code, 0) << finished.output;
  const nlohmann::json json = nlohmann::json::parse(finished.output);
  std::map<std::string, nlohmann::json> checks;
  for (const nlohmann::json& one : json["checks"])
    checks[one["group"].get<std::string>() + " " + one["name"].get<std::string>()] = one;
  EXPECT_THAT(checks["compilers ptxas"]["detail"].get<std::string>(), HasSubstr("12.8.93"));
  EXPECT_EQ(checks["openacc gfortran"]["found"], false);
  EXPECT_THAT(checks["sanitizers compute-sanitizer"]["cost"].get<std::string>(),
              HasSubstr("races"));
  EXPECT_EQ(checks["own gpu-reduce-clang"]["found"], true);
}

TEST_F(Help, DoctorFailsWithoutItsWorkers) {
  Command doctor = command({"doctor"});
  fs::create_directory(folder / "bin");
  fs::copy_file(doctor.words[0], folder / "bin/gpu-reduce");
  doctor.words[0] = folder / "bin/gpu-reduce";
  doctor.environment["PATH"] = folder / "bin";
  const Finished finished = runToEnd(doctor, Seconds(300));
  EXPECT_EQ(finished.exit.code, 2);
  EXPECT_THAT(finished.output, HasSubstr("missing  gpu-reduce-flang"));
}

}  // namespace
}  // namespace gpu_reduce
