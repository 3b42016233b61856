// gpu-reduce run: runs one side and saves what it leaves.
#include <spdlog/spdlog.h>

#include "cli/launchers.h"
#include "cli/options.h"
#include "oracles/judge/judge.h"
#include "support/error.h"
#include "support/output_folder.h"

namespace gpu_reduce::cli {
namespace {

Files filesOf(const Outcome& outcome, const Case& of) {
  Files files{{"stdout.txt", {Blob(outcome.output)}}, {"stderr.txt", {Blob(outcome.errors)}}};
  for (const auto& [path, file] : outcome.files)
    if (isInside(path))
      files["files/" + path] = file;
  for (size_t i = 0; outcome.finished() && i < outcome.buffers.size(); ++i)
    if (of.launch->arguments[i].isBuffer)
      files[fmt::format("arg{}.bin", i)] = {Blob(outcome.buffers[i].flatten())};
  return files;
}

void save(const Files& files, const Case& of, OutputFolder& folder) {
  std::error_code absent;
  for (const auto& [name, file] : files)
    for (const fs::path& input : of.setup->inputs)
      if (fs::equivalent(input, folder.path() / name, absent))
        throw Error("{} is an input, which is never changed; choose another folder with -o",
                    input.native());
  folder.write(OutputFolder::Part::Other, files);
}

/// A case has two sides, but the flags need not give the one that is not run.
CaseFlags withBothSides(CaseFlags flags, const std::string& side) {
  const std::string other = side == "good" ? "bad" : "good";
  if (flags.values.contains(other) || flags.values.contains(other + "-run"))
    return flags;
  for (const char* suffix : {"", "-run"})
    if (flags.values.contains(side + suffix))
      flags.values[other + suffix] = flags.values[side + suffix];
  return flags;
}

}  // namespace

int run(const Words& words, const std::stop_token& interrupt) {
  const Options options(
      words, "run CASE --side good|bad [-o DIR]",
      {{"side", "good|bad", "the side to run"},
       {"output,o", "DIR", "where to write stdout.txt, stderr.txt, and argN.bin or files/"}});
  const std::string name = options.text("side").value_or("");
  if (name != "good" && name != "bad")
    throw Error("say which side to run, with --side good or --side bad");
  const JudgeOptions judging{.gpus = poolFor(options)};
  const Case original =
      takeIn(readCase(withBothSides(options.caseFlags(), name)), judging, interrupt);
  OutputFolder folder(options.outputFolder(name));
  folder.requireRoom(OutputFolder::Part::Other, {"stdout.txt", "stderr.txt"});
  const Side& side = name == "good" ? original.setup->good : original.setup->bad;

  const Outcome outcome = Judge(original, judging).run(side, interrupt);
  if (outcome.ending == Outcome::Ending::Rejected || outcome.ending == Outcome::Ending::Crashed)
    throw Error("{}: the {} side {}", side.origin, name, describeEnding(outcome));
  save(filesOf(outcome, original), original, folder);
  spdlog::info(
      "the {} side {}{}", name, describeEnding(outcome),
      outcome.finished() && outcome.device == Device::Interpreter ? " on the interpreter" : "");
  spdlog::info("wrote {}", folder.name());
  return outcome.finished() ? 0 : 1;
}

}  // namespace gpu_reduce::cli
