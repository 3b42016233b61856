#include "capture/narrowing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <spdlog/spdlog.h>

#include <future>

#include "capture/callees.h"
#include "capture/scan.h"
#include "oracles/execution/program_harness.h"
#include "oracles/execution/symbols.h"
#include "oracles/toolchain/intake.h"
#include "oracles/validity/host/stand_in.h"
#include "oracles/validity/host/stand_in_harness.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

/// The units that may define the kernel, the likeliest first. A watched build's objects tell.
std::vector<Case> unitsWith(const std::string& kernel, const Case& program) {
  constexpr size_t kMostGuesses = 4;
  std::vector<Case> units = cudaUnitsOf(program);
  if (const WatchedBuild* build = program.setup->bad.watched.get())
    std::erase_if(units, [&](const Case& unit) {
      return llvm::none_of(build->lines, [&](const WatchedBuild::Line& line) {
        const fs::path object = build->tree->working() / line.step.output;
        return llvm::is_contained(line.step.units, unit.sources[0].path) &&
               (!fs::exists(object) || llvm::StringRef(readFile(object)).contains(kernel));
      });
    });
  std::ranges::stable_partition(units, [name = baseName(kernel)](const Case& unit) {
    return llvm::StringRef(unit.sources[0].text.view()).contains(name);
  });
  units.resize(std::min(units.size(), kMostGuesses));
  return units;
}

/// Looks for a mismatch among the suspects, and keeps the first undefined one in case there is
/// none.
class Suspects {
 public:
  Suspects(const Case& program, const JudgeOptions& judging, std::stop_token stop)
      : program_(program), judging_(judging), stop_(std::move(stop)) {}

  /// Says whether it is a mismatch.
  bool tryOne(const std::string& title, const std::vector<Case>& units,
              const Recording& recording) {
    std::string reason = "none of the sources has its kernel";
    for (Case unit : units) {
      try {
        unit.launch.emplace();
        const Narrowed narrowed = narrowTo(unit, recording);
        const Judgement judgement = narrowed.judge->latest();
        const bool isMismatch =
            judgement.verdict == Verdict::Mismatch && judgement.obstacle.empty();
        if (isMismatch || (judgement.verdict == Verdict::Undefined && !best))
          best = narrowed;
        if (isMismatch) {
          spdlog::info("{} is the first whose results differ; going on with that kernel of {}",
                       title, unit.sources[0].path);
          return true;
        }
        reason = judgement.message;
        break;
      } catch (const Error& error) {
        reason = error.what();
      }
    }
    spdlog::info("passed over {}: {}", title, reason);
    return false;
  }

  std::optional<Narrowed> best;

 private:
  Narrowed narrowTo(const Case& unit, const Recording& recording) const try {
    return withLaunch(kernelCaseOf(program_, unit, stop_), recording, judging_, stop_);
  } catch (const Error&) {
    const Case joined = withCallees(unit, program_, stop_);
    if (joined.sources == unit.sources)
      throw;
    return withLaunch(kernelCaseOf(program_, joined, stop_), recording, judging_, stop_);
  }

  const Case& program_;
  const JudgeOptions& judging_;
  std::stop_token stop_;
};

GoodBuild goodBuildOf(const Build& build) {
  std::vector<Blob> files{build.image};
  for (const File& library : llvm::make_second_range(build.libraries))
    files.push_back(library.content);
  return GoodBuild(std::move(files));
}

Application::Runner runnerOf(const Case& program, const Build& build) {
  return [=](Environment variables, const std::stop_token& stop) {
    variables.merge(environmentOf(program.setup->bad, *program.setup));
    // It waits while its launches are judged.
    Execution execution = executionOf(program, build.image, variables, {}, std::chrono::hours(24));
    execution.libraries = build.libraries;
    execute(execution, stop);
  };
}

/// Whether one run of each does just the same. It takes the whole judge to say more.
bool plainlyAgree(const Case& program, const Experiment& experiment) try {
  return !experiment.compare(experiment.run(program.setup->good, /*fresh=*/false),
                             experiment.run(program.setup->bad, /*fresh=*/false));
} catch (const Error&) {
  return false;
}

}  // namespace

bool mayNarrow(const Case& program) {
  const Setup& setup = *program.setup;
  return !program.launch && program.has(Lang::Cuda) && setup.emits.empty() &&
         setup.message.empty() && !setup.lacksGoodSide() &&
         llvm::none_of(std::array{&setup.good, &setup.bad}, [](const Side* side) {
           return side->expected || side->run == Device::Host;
         });
}

bool mayCapture(const Case& program, const JudgeOptions& judging, const std::stop_token& stop) {
  return program.setup->good.run != Device::Interpreter &&
         program.setup->bad.run != Device::Interpreter && Application::isSupported() &&
         judging.gpus->isLocal() && judging.gpus->presence({}, stop);
}

Narrowed withLaunch(Case unit, const Recording& recording, const JudgeOptions& judging,
                    const std::stop_token& stop) {
  // Without the application's PTX, our own build of the source shows what the kernel touches.
  const std::shared_ptr<const CheckedBuild> ours =
      recording.kernel ? nullptr : CheckedBuilder().build(unit, /*withSites=*/false, stop);
  unit.launch = layOut(recording.whole, ours ? &ours->module() : &recording.kernel->module,
                       recording.good, stop);
  const auto judge = std::make_shared<Judge>(unit, judging);
  judge->judge(stop);
  return {unit, judge};
}

std::optional<Narrowed> narrowByCapture(const Case& program, const JudgeOptions& judging,
                                        const std::stop_token& stop) {
  JudgeOptions lightly = judging;
  lightly.skipsChecks = true;
  const Judge judge(program, lightly);
  const Experiment experiment = judge.experimentOnOriginal(stop);
  std::future<Build> goodSoon =
      std::async(std::launch::async, [&] { return experiment.build(program.setup->good); });
  const Build bad = experiment.build(program.setup->bad), good = goodSoon.get();
  if (good.format != Format::Executable || bad.format != Format::Executable)
    return std::nullopt;

  std::stop_source needless;
  const std::stop_callback onStop(stop, [&] { needless.request_stop(); });
  std::future<bool> programsAgree = std::async(std::launch::async, [&] {
    return plainlyAgree(program, experiment) && needless.request_stop();
  });
  Suspects suspects(program, judging, needless.get_token());
  try {
    Recorder recorder({}, goodBuildOf(good), judging.gpus, needless.get_token());
    Launches launches("", runnerOf(program, bad), needless.get_token());
    Scan scan(launches, recorder);
    while (const std::optional<Scan::Suspect> suspect = scan.next())
      if (suspects.tryOne(suspect->launch.title(), unitsWith(suspect->launch.kernel, program),
                          suspect->recording)) {
        launches.endApplication();
        break;
      }
  } catch (const Error& error) {
    spdlog::info("its launches could not be compared: {}", error.what());
  } catch (const Cancelled&) {
    throwIfStopped(stop);
  }
  return programsAgree.get() ? std::nullopt : suspects.best;
}

std::optional<Narrowed> narrowWithStandIn(const Case& program, const Judge& judge,
                                          const JudgeOptions& judging,
                                          const std::stop_token& stop) {
  constexpr size_t kMostSuspects = 4;
  StandInHarness* harness = judge.standIn();
  if (!harness)
    return std::nullopt;
  const Attempt attempt{judge.experimentOnOriginal(stop).limits()};
  Suspects suspects(program, judging, stop);
  for (const Case& one : harness->differingLaunches(program, kMostSuspects, attempt, stop)) {
    const auto replay = [&](const Launch& launch) {
      return harness->launch({one.sources, launch, one.setup}, program.setup->good, attempt, stop);
    };
    if (suspects.tryOne("a launch of " + baseName(one.launch->kernel), {one},
                        {.whole = *one.launch, .good = replay}))
      return suspects.best;
  }
  return std::nullopt;
}

}  // namespace gpu_reduce::capture
