#include "oracles/execution/program_harness.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "support/error.h"

namespace gpu_reduce {
namespace {

using Ending = Outcome::Ending;

/// libgomp loads the driver before it finds that it has no device, or no code for it.
bool reachedGpu(const Outcome& outcome) {
  static const RE2 refusal(
      R"(libgomp: (target function wasn't mapped|no device found|device .*(not supported|out of range)))",
      RE2::Latin1);
  return outcome.device == Device::Gpu && !RE2::PartialMatch(outcome.errors, refusal);
}

}  // namespace

Environment environmentOf(const Side& side, const Setup& setup) {
  Environment environment = setup.variablesOf(side);
  // Left to themselves, the runtimes of OpenACC and OpenMP fall back to the host without a word.
  if (side.run == Device::Gpu)
    environment.insert({{"ACC_DEVICE_TYPE", "nvidia"}, {"OMP_TARGET_OFFLOAD", "mandatory"}});
  // Where there is a GPU, libgomp aborts a program that has no code for it.
  const bool lacksDeviceCode = llvm::any_of(side.drivers, [](const Words& driver) {
    return llvm::is_contained(driver, "-foffload=disable");
  });
  if (side.run == Device::Host || lacksDeviceCode)
    environment.insert({{"ACC_DEVICE_TYPE", "host"}, {"OMP_TARGET_OFFLOAD", "disabled"}});
  return environment;
}

Execution executionFor(const Case& candidate, const Side& side, const Build& built,
                       const Attempt& attempt) {
  Execution execution = executionOf(
      candidate, built.image, environmentOf(side, *candidate.setup),
      {attempt.fresh ? Fill::Zero : Fill::Pattern, attempt.warpsClock}, attempt.limits.run);
  execution.libraries = built.libraries;
  execution.site.isWatched = !attempt.fresh && (!execution.invocation.files.empty() ||
                                                !execution.site.toolFolders.empty());
  return execution;
}

Hash hashOf(const Execution& execution) {
  const Invocation& invocation = execution.invocation;
  return Hasher()
      .add(execution.image.hash())
      .add(execution.environment)
      .add(invocation.arguments)
      .add(invocation.launcher)
      .add(hashOf(invocation.files))
      .add(hashOf(execution.libraries))
      .finish();
}

void ProgramHarness::requireGpu(const Case& candidate, const Side& side,
                                const std::stop_token& stop) {
  const bool isCuda = candidate.has(Lang::Cuda);
  if (side.run ? side.run != Device::Gpu : !isCuda)
    return;
  if (const gpu::Presence gpu = gpus_->presence({}, stop); !gpu)
    throw Error("{}: the {} side needs a GPU, and there is none: {}; use a machine that has one{}",
                side.origin, side.name, gpu.absence,
                isCuda ? ", or set run = \"interpreter\" to run the side's PTX" : "");
}

Outcome ProgramHarness::run(const Case& candidate, const Side& side, const Attempt& attempt,
                            const std::stop_token& stop) {
  if (side.expected)
    return {.output = side.expected->output.value_or(""),
            .errors = side.expected->errors.value_or(""),
            .files = side.expected->files.value_or(Files()),
            .statesFiles = side.expected->files.has_value()};
  const Build built = build(candidate, side, {attempt.limits, attempt.shortCuts}, stop);
  if (built.failure)
    return *built.failure;
  if (built.format != Format::Executable)
    return {Ending::Rejected, "it does not end in a program",
            "Let its last command link one; or, for a kernel, add a [launch] table, or --block and "
            "--arg."};
  requireGpu(candidate, side, stop);

  const Execution execution = executionFor(candidate, side, built, attempt);
  const Hash key = Hasher().add(side.name).add(hashOf(execution)).finish();
  if (const std::optional<Outcome> known = runs_.find(key); known && !attempt.fresh)
    return *known;
  Outcome outcome = gpus_->execute(execution, stop);
  if (side.run == Device::Gpu && !reachedGpu(outcome))
    return {Ending::Rejected, "it never reaches the GPU", outcome.errors};
  size_t bytes = outcome.output.size() + outcome.errors.size();
  for (const File& file : llvm::make_second_range(outcome.files))
    bytes += file.content.size();
  if (!attempt.fresh)
    runs_.insert(key, outcome, bytes);
  return outcome;
}

}  // namespace gpu_reduce
