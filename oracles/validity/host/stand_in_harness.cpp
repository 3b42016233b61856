#include "oracles/validity/host/stand_in_harness.h"

#include <llvm/ADT/STLExtras.h>

#include "oracles/comparison.h"
#include "oracles/toolchain/intake.h"
#include "support/error.h"

namespace gpu_reduce {

Build StandInHarness::build(const Case& candidate, const Side& side, const Attempt& attempt,
                            const std::stop_token& stop) {
  if (side.run != Device::Interpreter && attempt.shortCuts != ShortCuts::StandIn)
    return ProgramHarness::build(candidate, side, attempt, stop);
  // The built-in Clang is not watched, so any header may be one that it reads.
  Build all;
  for (const auto& [name, file] : candidate.setup->included)
    all.reads.opened.insert(name);
  for (const Source& source : candidate.sources)
    all.reads.opened.insert(source.path);
  if (isBuild(side) && attempt.shortCuts == ShortCuts::None)
    all.reads += ProgramHarness::build(candidate, side, attempt, stop).reads;
  for (Case& unit : cudaUnitsOf(candidate)) {
    unit.launch.emplace();
    const Build one =
        kernels_.build(unit, sideForKernels(side, unit.sources[0], *unit.setup), attempt, stop);
    all.reads += one.reads;
    all.time += one.time;
    all.failure = all.failure ? all.failure : one.failure;
  }
  return all;
}

Outcome StandInHarness::launch(const Case& one, const Side& side, const Attempt& attempt,
                               const std::stop_token& stop) {
  Outcome outcome = kernels_.run(one, sideForKernels(side, one.sources[0], *one.setup),
                                 {attempt.limits, attempt.shortCuts}, stop);
  if (outcome.ending == Outcome::Ending::Rejected)
    throw Error("its kernel {}", describeEnding(outcome));
  return outcome;
}

std::vector<Case> StandInHarness::differingLaunches(const Case& program, size_t most,
                                                    const Attempt& attempt,
                                                    const std::stop_token& stop) {
  std::vector<Case> found;
  const auto launcher = [&](const Case& one) {
    Outcome good = launch(one, program.setup->good, attempt, stop);
    const auto isKnown = [&](const Case& other) {
      return other.launch->kernel == one.launch->kernel;
    };
    if (llvm::none_of(found, isKnown) &&
        compare(good, launch(one, program.setup->bad, attempt, stop), *one.launch, {}))
      found.push_back(one);
    if (found.size() == most)
      throw Error("there are enough");
    return good;
  };
  reference_.runWith(program, launcher, stop);
  return found;
}

Outcome StandInHarness::run(const Case& candidate, const Side& side, const Attempt& attempt,
                            const std::stop_token& stop) {
  if (side.expected || (side.run != Device::Interpreter && attempt.shortCuts != ShortCuts::StandIn))
    return ProgramHarness::run(candidate, side, attempt, stop);
  const auto launcher = [&](const Case& one) { return launch(one, side, attempt, stop); };
  StandInRun result = reference_.runWith(candidate, launcher, stop);
  if (!result.obstacle.empty())
    return {Outcome::Ending::Rejected, "the stand-in for the CUDA runtime cannot run it",
            result.obstacle};
  return std::move(result.outcome);
}

}  // namespace gpu_reduce
