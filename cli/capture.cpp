// gpu-reduce capture: records a launch of a running application as a case.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <iostream>

#include "capture/narrowing.h"
#include "capture/project.h"
#include "capture/scan.h"
#include "cli/json.h"
#include "cli/options.h"
#include "cli/summary.h"
#include "oracles/toolchain/needs.h"
#include "oracles/toolchain/pasted.h"
#include "reducer/case_writer.h"
#include "support/cancellation.h"
#include "support/error.h"
#include "support/output_folder.h"

namespace gpu_reduce::cli {
namespace {

using namespace gpu_reduce::capture;

constexpr std::string_view kUsage =
    "capture [-o DIR] [--list] [--kernel REGEX] [--launch N] [--first-mismatch] -- PROGRAM ARGS";

std::vector<Option> ownOptions() {
  return {
      {"output,o", "DIR", "where to write the case"},
      {"list", nullptr, "only show the launches"},
      {"kernel", "REGEX", "consider only kernels whose name, mangled or not, has this pattern"},
      {"launch", "N", "take the launch that --list gives this number; the default is the first"},
      {"first-mismatch", nullptr, "replay each launch, and take the first whose sides differ"},
      {"against", "PATH", "the good side is the same kernel in this executable, library or folder"},
      {"project", "DIR", "make a case of the source, by the builds' compile_commands.json"},
      {"good", "COMMAND", "the good side's compiler, in place of ptxas -O0"},
      {"bad", "COMMAND", "the bad side's compiler, in place of the code that the application runs"},
  };
}

Application::Runner runnerOf(const Words& program, const Options& options) {
  // In its own process group it would be stopped for reading from a terminal.
  const Streams streams{isatty(STDIN_FILENO) ? -1 : STDIN_FILENO,
                        options.has("list") ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO};
  return [=](Environment variables, const std::stop_token& stop) {
    const TemporaryFolder compiled;
    Command command{program, {}, std::move(variables)};
    exposeRunTimeCompilers(command, compiled.path());
    Child child(command, streams);
    while (!child.ended(Seconds(0.01)))
      throwIfStopped(stop);
    if (const Exit exit = child.finish(); exit.signal != 0)
      spdlog::warn("the application was ended by signal {}", exit.signal);
    else if (exit.code != 0)
      spdlog::warn("the application exited with status {}", exit.code);
  };
}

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

void save(const Case& recorded, const std::string& result, OutputFolder& folder) {
  Reads reads;
  if (Site(recorded).isWatched)
    for (const Side* side : {&recorded.setup->good, &recorded.setup->bad})
      reads += Compiler().build(recorded, *side, {}, {}).reads;
  Files files = filesOf(withHeadersOfReference(withOnly(recorded, reads, LookedAt::Dropped)));
  files["result.json"] = {Blob(result)};
  folder.write(OutputFolder::Part::Result, files);
  if (llvm::any_of(recorded.launch->arguments,
                   [](const Argument& any) { return any.address != 0; }))
    spdlog::info("note: the buffers keep the application's addresses");
  spdlog::info("wrote {}", folder.name());
}

/// A run in which Triton compiles also tunes, with launches that the next run lacks.
int list(const std::function<Launches()>& run, Recorder& recorder) {
  constexpr std::string_view kRow = "{:>6}  {:12} {:10} {:>6}  {:3}  {}\n";
  const auto format = [](Dim3 extent) {
    return fmt::format("{},{},{}", extent.x, extent.y, extent.z);
  };
  std::string rows;
  const llvm::scope_exit print([&] {
    if (!rows.empty())
      std::cout << fmt::format(kRow, "launch", "grid", "block", "shared", "PTX", "kernel") << rows;
  });
  for (const bool isFirst : {true, false}) {
    const fs::file_time_type start = fs::file_time_type::clock::now();
    Launches launches = run();
    while (const std::optional<Numbered> launch = launches.next())
      rows +=
          fmt::format(kRow, launch->number, format(launch->grid), format(launch->block),
                      launch->sharedBytes, recorder.hasPtx(*launch) ? "yes" : "no", launch->name());
    if (!isFirst || !recorder.provenances().hasTritonCompiledSince(start))
      break;
    spdlog::info(
        "that run has compiled and tuned kernels; running it again, for numbers that last");
    rows.clear();
  }
  return 0;
}

/// What becomes of a recording.
struct Cases {
  Recorder& recorder;
  std::optional<Project> project;
  JudgeOptions judging;
  std::stop_token stop;

  Narrowed ofSource(const Recording& recording) const {
    return withLaunch(
        project->unitWith(recording.whole.kernel, static_cast<int>(recording.architecture), stop),
        recording, judging, stop);
  }

  /// The first that does not agree: of the source, of the PTX, or of that with recorded results.
  std::pair<Case, Judgement> judged(const Numbered& launch, const Recording& recording) const;
};

std::pair<Case, Judgement> Cases::judged(const Numbered& launch, const Recording& recording) const {
  try {
    if (const std::optional<Narrowed> source =
            project ? std::optional(ofSource(recording)) : std::nullopt;
        source && (source->judge->latest().verdict != Verdict::Agree || !recording.kernel))
      return {source->subject, source->judge->latest()};
  } catch (const Error& error) {
    spdlog::info("there is no case of the source for {}: {}", launch.title(), error.what());
  }
  const Case ofPtx = recorder.caseOf(recording);
  const Judgement judgement = Judge(ofPtx, judging).judge(stop);
  const std::optional<Case> recorded = judgement.verdict == Verdict::Agree
                                           ? recorder.withRecordedResults(ofPtx, recording)
                                           : std::nullopt;
  return recorded ? std::pair(*recorded, Judge(*recorded, judging).judge(stop))
                  : std::pair(ofPtx, judgement);
}

Case recordOne(Launches& launches, const Cases& cases, uint64_t number) {
  while (const std::optional<Numbered> launch = launches.next()) {
    if (launch->number < number)
      continue;
    try {
      const Recording recording = *cases.recorder.record(*launch);
      spdlog::info("recorded {}", launch->title());
      launches.endApplication();
      return cases.project ? cases.ofSource(recording).subject : cases.recorder.caseOf(recording);
    } catch (const Error& error) {
      throw Error("cannot record {}: {}", launch->title(), error.what());
    }
  }
  throw Error("there is no launch {}, only {}; see them with --list", number, launches.count());
}

/// For a kernel of which there is only machine code.
int name(const Scan::Suspect& suspect) {
  const Recording& recording = suspect.recording;
  const Outcome actual = recording.bad(recording.whole);
  const Trial trial{recording.expected, actual,
                    compare(recording.expected, actual, recording.whole, {})};
  fmt::print("{} is the first whose results differ between the builds: {}\n",
             suspect.launch.title(), trial.describe());
  spdlog::info(
      "It has no PTX, so there is no case, and nothing rules out rounding or a bug of the kernel. "
      "Add --project for a case of "
      "its source, or look further with --launch {}.",
      suspect.launch.number + 1);
  return 0;
}

int saveFirstMismatch(Launches& launches, const Cases& cases, uint64_t first,
                      OutputFolder& folder) {
  Scan scan(launches, cases.recorder, first);
  while (const std::optional<Scan::Suspect> suspect = scan.next()) {
    const auto& [launch, recording] = *suspect;
    if (!recording.kernel && !cases.project && recording.expected.finished()) {
      launches.endApplication();
      return name(*suspect);
    }
    std::pair<Case, Judgement> judged;
    try {
      judged = cases.judged(launch, recording);
    } catch (const Error& error) {
      judged.second.message = error.what();
    }
    const auto& [recorded, judgement] = judged;
    if (judgement.verdict == Verdict::Mismatch) {
      launches.endApplication();
      spdlog::info("recorded {}, after {} that agree and {} skipped", launch.title(),
                   scan.agreeing(), scan.skipped());
      fmt::print("{}", summarise(judgement));
      save(recorded, toJson(judgement), folder);
      return 0;
    }
    if (judgement.verdict == Verdict::Agree)
      scan.acquit(*suspect);
    else
      scan.skip(launch, judgement.message);
  }
  if (scan.agreeing() == 0)
    throw Error("none of the {} launches could be compared", launches.count());
  spdlog::info("no mismatch: the sides agree on {} launches, and {} were skipped", scan.agreeing(),
               scan.skipped());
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

  const std::optional<fs::path> against = options.text("against");
  const JudgeOptions judging;
  Recorder recorder(sidesOf(options),
                    against ? std::optional(GoodBuild::at(*against)) : std::nullopt, judging.gpus,
                    interrupt);
  Cases cases{recorder, std::nullopt, judging, interrupt};
  if (const std::optional<std::string> project = options.text("project"))
    cases.project.emplace(*project, program[0], against);
  const auto run = [&] {
    return Launches(options.text("kernel").value_or(""), runnerOf(program, options), interrupt);
  };
  if (options.has("list"))
    return list(run, recorder);
  Launches launches = run();
  if (options.has("first-mismatch"))
    return saveFirstMismatch(launches, cases, number, folder);
  save(recordOne(launches, cases, number), /*result=*/"{}\n", folder);
  return 0;
}

}  // namespace gpu_reduce::cli
