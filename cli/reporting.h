// What the commands that write reports share.
#pragma once

#include <string_view>

#include "cli/options.h"
#include "report/render/report.h"
#include "support/output_folder.h"

namespace gpu_reduce::cli {

/// A command's own options, and those of a report.
std::vector<Option> withReportOptions(std::vector<Option> own);

/// All but the original. Throws an Error for a bad option.
report::Request requestOf(const Options& options);

/// Whether the case shows a bug that may be worked on. If not, says why. The verb is the command's.
bool showsBug(const Judgement& judgement, const JudgeOptions& options, std::string_view verb);

/// Writes the report on the case that the judge has judged, and tells the user what to do with it.
void writeReport(Judge& judge, OutputFolder& folder, const report::Request& request,
                 const std::stop_token& stop);
/// The same for the result that the folder holds, which is judged afresh as it lies there.
void reportOnResult(OutputFolder& folder, const report::Request& request,
                    const std::stop_token& stop);

/// Lists what would be sent with the folder, and warns of what should not be.
std::string describeContents(const OutputFolder& folder);

}  // namespace gpu_reduce::cli
