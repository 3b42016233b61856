// gpu-reduce capture: records a launch of a running application as a case.
#include <llvm/Demangle/Demangle.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "capture/recorder.h"
#include "cli/json.h"
#include "cli/options.h"
#include "cli/summary.h"
#include "oracles/toolchain/needs.h"
#include "oracles/toolchain/pasted.h"
#include "reducer/case_writer.h"
#include "support/error.h"
#include "support/output_folder.h"

namespace gpu_reduce::cli {
namespace {

using gpu_reduce::capture::Application;
using gpu_reduce::capture::PausedLaunch;
using gpu_reduce::capture::Recorder;
using gpu_reduce::capture::Recording;

constexpr std::string_view kUsage =
    "capture [-o DIR] [--list] [--kernel REGEX] [--launch N] [--first-mismatch] -- PROGRAM ARGS";

std::vector<Option> ownOptions() {
  return {
      {"output,o", "DIR", "where to write the case"},
      {"list", nullptr, "only show the launches"},
      {"kernel", "REGEX", "consider only kernels whose name, mangled or not, has this pattern"},
      {"launch", "N", "take the launch that --list gives this number; the default is the first"},
      {"first-mismatch", nullptr, "replay each launch, and take the first whose sides differ"},
      {"good", "COMMAND", "the good side's compiler, in place of ptxas -O0"},
      {"bad", "COMMAND", "the bad side's compiler, in place of ptxas -O3"},
  };
}

struct Numbered : PausedLaunch {
  uint64_t number = 0;

  /// Templates make names of thousands of characters.
  std::string name() const {
    constexpr size_t kLongest = 100;
    const std::string full = llvm::demangle(kernel);
    return full.size() > kLongest ? full.substr(0, kLongest) + "..." : full;
  }
  std::string title() const { return fmt::format("launch {} ({})", number, name()); }
};

/// The launches of the application that --kernel lets through, numbered from 1.
class Launches {
 public:
  Launches(const Options& options, const Words& program, std::stop_token stop)
      : pattern_(options.text("kernel").value_or(""), RE2::Quiet), stop_(std::move(stop)) {
    if (!pattern_.ok())
      throw Error("--kernel is no regular expression: {}", pattern_.error());
    // In its own process group it would be stopped for reading from a terminal.
    application_.emplace(
        program, Streams{isatty(STDIN_FILENO) ? -1 : STDIN_FILENO,
                         options.has("list") ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO});
  }

  /// Throws an Error if the application ends without any.
  std::optional<Numbered> next() {
    while (std::optional<PausedLaunch> launch = application_->nextLaunch(stop_)) {
      ++seen_;
      if (RE2::PartialMatch(launch->kernel, pattern_) ||
          RE2::PartialMatch(llvm::demangle(launch->kernel), pattern_))
        return Numbered{std::move(*launch), ++count_};
    }
    if (const Exit exit = application_->finish(); exit.signal != 0)
      spdlog::warn("the application was ended by signal {}", exit.signal);
    else if (exit.code != 0)
      spdlog::warn("the application exited with status {}", exit.code);
    if (seen_ == 0)
      throw Error("the application launched no kernel; check that it runs on this machine's GPU");
    if (count_ == 0)
      throw Error("--kernel matches none of the {} launches; see them with --list", seen_);
    return std::nullopt;
  }

  uint64_t count() const { return count_; }
  void endApplication() { application_.reset(); }

 private:
  RE2 pattern_;
  std::stop_token stop_;
  std::optional<Application> application_;
  uint64_t seen_ = 0, count_ = 0;
};

Setup sidesOf(const Options& options) {
  Setup setup{.launchOrigin = "the captured launch"};
  for (Side* side : {&setup.good, &setup.bad}) {
    side->origin = "--" + side->name;
    side->compile = options.texts(side->name);
    *side = anchored(*side, Case{.launch = Launch()});
  }
  return setup;
}

fs::path folderFor(const Options& options, const Words& program) {
  if (options.has("output"))
    return fs::absolute(*options.text("output"));
  return newFolder(fs::path(program[0]).stem().native() + ".captured");
}

void save(const Recording& recording, const std::string& result, OutputFolder& folder) {
  const Case& recorded = recording.recorded;
  Reads reads;
  if (Site(recorded).isWatched)
    for (const Side* side : {&recorded.setup->good, &recorded.setup->bad})
      reads += Compiler().build(recorded, *side, {}, {}).reads;
  Files files = filesOf(withOnly(recorded, reads, LookedAt::Dropped));
  files["result.json"] = {Blob(result)};
  folder.write(OutputFolder::Part::Result, files);
  for (const std::string& note : recording.notes)
    spdlog::info("note: {}", note);
  spdlog::info("wrote {}", fs::proximate(folder.path()).native());
}

int list(Launches& launches, Recorder& recorder) {
  const auto format = [](Dim3 extent) {
    return fmt::format("{},{},{}", extent.x, extent.y, extent.z);
  };
  while (const std::optional<Numbered> launch = launches.next()) {
    constexpr std::string_view kRow = "{:>6}  {:12} {:10} {:>6}  {:3}  {}\n";
    if (launch->number == 1)
      fmt::print(kRow, "launch", "grid", "block", "shared", "PTX", "kernel");
    fmt::print(kRow, launch->number, format(launch->grid), format(launch->block),
               launch->sharedBytes, recorder.hasPtx(*launch) ? "yes" : "no", launch->name());
  }
  return 0;
}

Recording recordOne(Launches& launches, Recorder& recorder, uint64_t number) {
  while (const std::optional<Numbered> launch = launches.next()) {
    if (launch->number < number)
      continue;
    try {
      Recording recording = recorder.record(*launch);
      spdlog::info("recorded {}", launch->title());
      launches.endApplication();
      return recording;
    } catch (const Error& error) {
      throw Error("cannot record {}: {}", launch->title(), error.what());
    }
  }
  throw Error("there is no launch {}, only {}; see them with --list", number, launches.count());
}

/// Says why launches are passed over: once for each kernel, and at length once for each reason.
class Skips {
 public:
  void add(const Numbered& launch, const std::string& reason) {
    ++count_;
    if (kernels_.insert(launch.kernel).second)
      spdlog::info("skipped {}: {}", launch.title(),
                   reasons_.insert(reason).second ? reason : reason.substr(0, reason.find(". ")));
  }
  uint64_t count() const { return count_; }

 private:
  std::set<std::string> kernels_, reasons_;
  uint64_t count_ = 0;
};

int saveFirstMismatch(Launches& launches, Recorder& recorder, uint64_t first, OutputFolder& folder,
                      const std::stop_token& stop) {
  Skips skips;
  uint64_t agreeing = 0;
  while (const std::optional<Numbered> launch = launches.next()) {
    if (launch->number < first)
      continue;
    Recording recording;
    Judgement judgement{.verdict = Verdict::Agree};
    try {
      recording = recorder.record(*launch);
      if (!recorder.plainlyAgree(recording.recorded))
        judgement = Judge(recording.recorded).judge(stop);
    } catch (const Error& error) {
      judgement = {.message = error.what()};
    }
    if (judgement.verdict == Verdict::Mismatch) {
      launches.endApplication();
      spdlog::info("recorded {}, after {} that agree and {} skipped", launch->title(), agreeing,
                   skips.count());
      fmt::print("{}", summarise(judgement));
      save(recording, toJson(judgement), folder);
      return 0;
    }
    if (judgement.verdict == Verdict::Agree)
      ++agreeing;
    else
      skips.add(*launch, judgement.message);
  }
  if (agreeing == 0)
    throw Error("none of the {} launches could be compared", launches.count());
  spdlog::info("no mismatch: the sides agree on {} launches, and {} were skipped", agreeing,
               skips.count());
  return static_cast<int>(Verdict::Agree);
}

}  // namespace

int capture(const Words& words, const std::stop_token& interrupt) {
  const auto dashes = std::ranges::find(words, "--");
  const Options options({words.begin(), dashes}, kUsage, ownOptions(), Options::Takes::Paths);
  if (words.end() - dashes < 2 || !options.caseFlags().paths.empty())
    throw Error("give the program after '--', as in: gpu-reduce capture -o DIR -- ./app");
  const Words program(dashes + 1, words.end());
  const auto number = static_cast<uint64_t>(options.number("launch", 1, 1e15).value_or(1));
  OutputFolder folder(folderFor(options, program));
  if (!options.has("list"))  // It refuses a folder now, rather than after a long run.
    folder.requireRoom(OutputFolder::Part::Result, {"case.toml", "result.json", "k.ptx"});

  Recorder recorder(sidesOf(options), interrupt);
  Launches launches(options, program, interrupt);
  if (options.has("list"))
    return list(launches, recorder);
  if (options.has("first-mismatch"))
    return saveFirstMismatch(launches, recorder, number, folder, interrupt);
  save(recordOne(launches, recorder, number), /*result=*/"{}\n", folder);
  return 0;
}

}  // namespace gpu_reduce::cli
