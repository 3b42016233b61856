// gpu-reduce reduce: shrinks a case, and keeps the best one so far on disk.
#include <spdlog/spdlog.h>

#include "cli/options.h"
#include "cli/pass_list.h"
#include "cli/reduction.h"
#include "cli/reporting.h"
#include "cli/resume.h"
#include "passes/mixture.h"
#include "passes/table.h"
#include "support/error.h"

namespace gpu_reduce::cli {
namespace {

const std::vector<Option> kReduceOptions = withReportOptions(
    {{"output,o", "DIR", "where to write the reduced case (default: a new folder CASE.reduced)"},
     kJobsOption,
     {"time-limit", "SECONDS", "stop with the best case so far"},
     kRemovePassOption,
     {"to", "ptx|llvm", "then go on at that level, if the bug is still there"},
     {"allow-undefined", nullptr, "reduce an undefined program, keeping the rule that it breaks"},
     {"report", nullptr, "then write the bug report, into the same folder"}});

}  // namespace

int reduce(const Words& words, const std::stop_token& interrupt) {
  const Clock::time_point start = Clock::now();
  const Options options(words, "reduce CASE [-o DIR] [-j N] [--time-limit SECONDS]",
                        kReduceOptions);
  const unsigned jobs = options.jobs();
  const std::optional<double> timeLimit = options.number("time-limit", 0, 1e9);
  report::Request request = requestOf(options);
  const JudgeOptions& judging = request.judging;
  const std::optional<std::string> level = options.text("to");
  if (level && level != "ptx" && level != "llvm")
    throw Error("--to takes ptx or llvm, not '{}'", *level);

  const Case stated = readCase(options.caseFlags());
  OutputFolder folder(options.outputFolder("reduced", [&](const fs::path& path) {
    return holdsUnfinished(fingerprintOf(stated), path);
  }));
  if (options.has("report"))
    folder.requireRoom(OutputFolder::Part::Result, {"report.md", "run.sh"});
  std::optional<OutputFolder> sourceFolder;
  if (level)
    requireRoomForResult(stated, sourceFolder.emplace(sourceFolderOf(folder.path())));
  const PassNames removed = removedPasses(options, [&] {
    if (stated.sources.empty()) {
      const Case sample{.sources = sampleOfEachLanguage()};
      return passesFor(sample, Mixture(sample));
    }
    const Case whole = takeIn(stated, judging, interrupt);
    return passesFor(whole, *languageOf(whole));
  });
  Reduction reduction(stated, folder,
                      {start, jobs, judging, timeLimit, interrupt, /*logsProgress=*/true, removed});
  const Judgement judgement = reduction.judge();
  const bool hasShed =
      judgement.verdict == Verdict::Undefined && !judging.allowUndefined && reduction.shed();
  if (!hasShed && !showsBug(judgement, judging, "reduce"))
    return static_cast<int>(judgement.verdict);
  if (!hasShed && !judgement.obstacle.empty())
    throw Error("cannot reduce this case: {}", judgement.obstacle);

  reduction.shrink();
  if (level)
    reduction.descend(level == "ptx" ? "PTX" : "LLVM IR", level == "ptx" ? Format::Ptx : Format::Ir,
                      *sourceFolder);
  reduction.finish();
  reduction.print();
  if (interrupt.stop_requested())
    return kInterrupted;
  request.original = reduction.original();
  if (options.has("report"))
    reportOnResult(folder, request, interrupt);
  else
    spdlog::info("{}", describeContents(folder));
  return 0;
}

}  // namespace gpu_reduce::cli
