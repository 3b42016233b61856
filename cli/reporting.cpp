#include "cli/reporting.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "cli/launchers.h"
#include "cli/summary.h"
#include "oracles/toolchain/families.h"
#include "reducer/privacy.h"
#include "report/render/forms.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce::cli {
namespace {

fs::path findCompiler(const std::string& name) {
  const fs::path path = fs::exists(name) ? fs::absolute(name) : findProgram(name);
  if (path.empty() || !fs::exists(path))
    throw Error("--compiler {}: there is no such program or folder", name);
  if (!fs::is_directory(path) && !familyOf(path.native()))
    throw Error("--compiler {}: its name is that of no known compiler, such as ptxas-12.8", name);
  return path;
}

}  // namespace

std::vector<Option> withReportOptions(std::vector<Option> own) {
  own.push_back({"for", "nvidia|llvm|gcc", "whose form a report takes (default: from the blame)"});
  own.push_back(
      {"compiler", "PATH", "another version to try, or a folder of them; may be repeated"});
  return own;
}

report::Request requestOf(const Options& options) {
  report::Request request{
      .judging = {.allowUndefined = options.has("allow-undefined"), .gpus = poolFor(options)}};
  if (const std::optional<std::string> name = options.text("for")) {
    request.vendor = report::vendorNamed(*name);
    if (!request.vendor)
      throw Error("--for takes nvidia, llvm or gcc, not '{}'", *name);
  }
  for (const std::string& name : options.texts("compiler"))
    request.compilers.push_back(findCompiler(name));
  return request;
}

bool showsBug(const Judgement& judgement, const JudgeOptions& options, std::string_view verb) {
  if (judgement.verdict == Verdict::Agree)
    spdlog::error("{}There is nothing to {}.", summarise(judgement), verb);
  else if (judgement.verdict == Verdict::Undefined && !options.allowUndefined)
    spdlog::error("{}Correct the program, or {} it all the same with --allow-undefined.",
                  summarise(judgement), verb);
  else
    return true;
  return false;
}

void writeReport(Judge& judge, OutputFolder& folder, const report::Request& request,
                 const std::stop_token& stop) {
  report::Report made = report::reportOn(judge, request, stop);
  // In the case's own folder, its files stay as they are, and are then the reproducer's too.
  const Setup& setup = judge.setupOfOriginal();
  if (std::error_code absent; fs::equivalent(setup.root, folder.path(), absent))
    std::erase_if(made.files, [&](const auto& entry) {
      const fs::path path = setup.root / entry.first;
      return setup.tools.contains(path) || llvm::is_contained(setup.inputs, path);
    });
  folder.write(OutputFolder::Part::Report, made.files);
  const fs::path path = folder.name();
  // Beside the folder, since it shows the user's own code.
  if (OutputFolder beside(normal(folder.path()) += ".workaround");
      !made.patch.empty() || OutputFolder::isOne(beside.path())) {
    beside.write(OutputFolder::Part::Report,
                 made.patch.empty() ? Files() : Files{{"workaround.patch", {Blob(made.patch)}}});
    if (!made.patch.empty())
      made.summary += fmt::format("\n{} {} does that, and is not for sending.",
                                  made.patch.substr(0, made.patch.find('\n')),
                                  beside.name() + "/workaround.patch");
  }
  fmt::print("{}\n{}\nWrote {}. {}\n{}\n", made.title, made.summary, (path / "report.md").native(),
             report::howToFile(made.vendor, made.title, path), describeContents(folder));
  throwIfStopped(stop);
}

void reportOnResult(OutputFolder& folder, const report::Request& request,
                    const std::stop_token& stop) {
  Judge judge(takeIn(readCase({.paths = {folder.path()}}), request.judging, stop), request.judging);
  if (judge.judge(stop).verdict == Verdict::Agree)
    throw Error(
        "the result in {} did not show the bug when it was judged afresh; try 'gpu-reduce report' "
        "on it",
        folder.path().native());
  writeReport(judge, folder, request, stop);
}

std::string describeContents(const OutputFolder& folder) {
  constexpr uint64_t kLargestSearched = 16 << 20;
  const Identity identity = Identity::ours();
  std::string text = fmt::format("What would be sent with {}:", folder.name());
  for (const std::string& name : folder.written()) {
    const fs::path path = folder.path() / name;
    std::error_code absent;
    const uint64_t size = fs::file_size(path, absent);
    if (absent)
      continue;
    const bool tellsWhose = size < kLargestSearched && identity.isIn(readFile(path));
    text += fmt::format("\n{:>10}  {}{}", size, name,
                        tellsWhose ? "    (it names a home folder, a user or this host)" : "");
  }
  if (const Words others = folder.strangers(); !others.empty())
    text += fmt::format(
        "\nThe folder also holds files that gpu-reduce did not write or check, such as {}.",
        fmt::join(others, ", "));
  return text;
}

}  // namespace gpu_reduce::cli
