// gpu-reduce report: writes the bug report for a case, reduced or not.
#include <fmt/core.h>

#include "cli/originals.h"
#include "cli/reporting.h"
#include "oracles/trim/trimmer.h"

namespace gpu_reduce::cli {

int reportCase(const Words& words, const std::stop_token& interrupt) {
  const Options options(
      words, "report CASE [-o DIR] [--for nvidia|llvm|gcc] [--compiler PATH]...",
      withReportOptions(
          {{"output,o", "DIR", "where to write the report (default: a new folder CASE.report)"},
           {"original", "CASE", "the unreduced case, on which to try the workaround"},
           {"allow-undefined", nullptr, "report an undefined program, and say that it is"}}));
  report::Request request = requestOf(options);
  const Case stated = readCase(options.caseFlags());
  OutputFolder folder(options.outputFolder("report"));
  folder.requireRoom(OutputFolder::Part::Report, {"report.md", "run.sh"});
  if (const std::optional<Case> original = options.has("original")
                                               ? readCase({.paths = {*options.text("original")}})
                                               : originalOf(stated))
    request.original = takeIn(*original, request.judging, interrupt);

  const Case subject = takeIn(stated, request.judging, interrupt);
  std::optional<Judge> judge(std::in_place, subject, request.judging);
  const Judgement judgement = judge->judge(interrupt);
  if (!showsBug(judgement, request.judging, "report"))
    return static_cast<int>(judgement.verdict);
  // Only a compiler's own line can be taken apart.
  if (const Case plain = Trimmer(*judge, {request.judging}).plainest(subject, interrupt);
      plain.setup != subject.setup)
    judge.emplace(plain, request.judging).judge(interrupt);
  writeReport(*judge, folder, request, interrupt);
  return 0;
}

}  // namespace gpu_reduce::cli
