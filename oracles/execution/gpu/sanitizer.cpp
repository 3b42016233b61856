#include "oracles/execution/gpu/sanitizer.h"

#include <llvm/ADT/StringExtras.h>

#include <future>

#include "support/temporary_folder.h"

namespace gpu_reduce::gpu {
namespace {

constexpr Seconds kTimeLimit{120};
constexpr size_t kLinesQuoted = 4;

}  // namespace

Finding findingIn(std::string_view log) {
  std::vector<std::string> lines;
  std::optional<bool> clean;
  for (llvm::StringRef line : llvm::split(log, '\n')) {
    if (!line.consume_front("=========") || line.trim().empty() ||
        line.contains("COMPUTE-SANITIZER"))
      continue;
    if (line.contains(" SUMMARY: "))
      clean =
          clean.value_or(true) && (line.contains("SUMMARY: 0 ") || line.contains("(0 errors, 0 "));
    else if (lines.size() < kLinesQuoted && !line.contains("Saved host backtrace") &&
             !line.contains("Host Frame"))
      lines.push_back(line.trim().str());
  }
  const std::string text = llvm::join(lines, "; ");
  if (!clean || llvm::StringRef(text).contains("not supported"))
    return {Finding::Kind::NotRun, text.empty() ? "it did not finish" : text};
  return *clean ? Finding{Finding::Kind::Clean} : Finding{Finding::Kind::Fault, text};
}

Findings sanitize(Request request, const Command& worker, const std::stop_token& stop) {
  Findings findings;
  const fs::path sanitizer = findProgram("compute-sanitizer");
  if (sanitizer.empty()) {
    findings.fill({Finding::Kind::NotRun, "compute-sanitizer is not on the PATH"});
    return findings;
  }

  const TemporaryFolder folder;
  request.exactAllocations = true;
  request.timeLimit = kTimeLimit;
  Memory nothing;
  const std::string message = encode(request, nothing);
  writeFile(folder / "request", toBytes(message.size(), sizeof(uint64_t)) + message);

  const auto runTool = [&](const std::string& tool) {
    Command command = worker;
    command.words.insert(command.words.begin(),
                         {sanitizer, "--tool", tool, "--print-limit", "1", "--report-api-errors",
                          "no", "--show-backtrace", "no", "--log-file", tool});
    if (tool == "memcheck")  // Or an overrun could land in the next buffer.
      command.words.insert(command.words.begin() + 1, {"--padding", "4096"});
    command.folder = folder.path();
    command.environment["TMPDIR"] = folder.path();
    runToEnd(command, kTimeLimit, stop, folder / "request");
    return findingIn(fs::exists(folder / tool) ? readFile(folder / tool) : "");
  };
  std::vector<std::future<Finding>> runs;
  runs.reserve(kSanitizerTools.size());
  for (const std::string_view tool : kSanitizerTools)
    runs.push_back(std::async(std::launch::async, runTool, std::string(tool)));
  for (size_t i = 0; i < runs.size(); ++i)
    findings[i] = runs[i].get();
  return findings;
}

}  // namespace gpu_reduce::gpu
