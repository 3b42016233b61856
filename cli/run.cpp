// gpu-reduce run: runs one side and saves what it leaves.
#include <spdlog/spdlog.h>

#include "cli/launchers.h"
#include "cli/options.h"
#include "oracles/judge.h"
#include "support/error.h"

namespace gpu_reduce::cli {
namespace {

void save(const Outcome& outcome, const Case& of, const fs::path& folder) {
  const auto put = [&](const std::string& name, std::string_view content) {
    std::error_code error;
    for (const fs::path& input : of.setup->inputs)
      if (fs::equivalent(input, folder / name, error))
        throw Error("{} is an input, which is never changed; choose another folder with -o",
                    input.native());
    replaceFile(folder / name, content);
  };
  for (size_t i = 0; outcome.finished() && i < outcome.buffers.size(); ++i)
    if (of.launch->arguments[i].isBuffer)
      put(fmt::format("arg{}.bin", i), outcome.buffers[i].flatten());
  put("stdout.txt", outcome.output);
  put("stderr.txt", outcome.errors);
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
       {"output,o", "DIR", "where to write argN.bin, stdout.txt and stderr.txt"}});
  const std::string name = options.text("side").value_or("");
  if (name != "good" && name != "bad")
    throw Error("say which side to run, with --side good or --side bad");
  const Case original = readCase(withBothSides(options.caseFlags(), name));
  const Side& side = name == "good" ? original.setup->good : original.setup->bad;

  const Outcome outcome = judgeFor(original, {.gpus = poolFor(options)})->run(side, interrupt);
  if (outcome.ending == Outcome::Ending::Rejected || outcome.ending == Outcome::Ending::Crashed)
    throw Error("{}: the {} side {}", side.origin, name, describeEnding(outcome));
  const fs::path folder = options.outputFolder(name);
  save(outcome, original, folder);
  spdlog::info(
      "the {} side {}{}", name, describeEnding(outcome),
      outcome.finished() && outcome.device == Device::Interpreter ? " on the interpreter" : "");
  spdlog::info("wrote {}", fs::proximate(folder).native());
  return outcome.finished() ? 0 : 1;
}

}  // namespace gpu_reduce::cli
