#include "oracles/execution/kernel_harness.h"

#include "languages/ptx/parser.h"
#include "oracles/execution/interpreted.h"
#include "oracles/execution/symbols.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using Ending = Outcome::Ending;

Environment driverVariables(const Side& side) {
  Environment variables = side.environment;
  std::erase_if(variables, [](const auto& entry) { return !entry.first.starts_with("CUDA_"); });
  return variables;
}

Outcome expectedOutcome(const Side& side, const Launch& launch) {
  Outcome outcome{.buffers = std::vector<Overlay>(launch.arguments.size()),
                  .output = side.expected->output.value_or(""),
                  .repeatable = true};
  for (const auto& [position, bytes] : side.expected->buffers) {
    if (position >= launch.arguments.size() || !launch.arguments[position].isBuffer ||
        launch.arguments[position].bytes.size() != bytes.size())
      throw Error(
          "{}: the expected arg{}.bin has {} bytes, but argument {} is no buffer of that "
          "size; record it again with 'gpu-reduce run'",
          side.origin, position, bytes.size(), position);
    outcome.buffers[position] = Overlay(bytes);
  }
  return outcome;
}

Outcome unusable(const Error& error) {
  return {
      .ending = Ending::Rejected, .cause = "its code cannot be launched", .details = error.what()};
}

Outcome interpretPtx(const Case& candidate, const Side& side, const Blob& text, uint64_t stepLimit,
                     const std::stop_token& stop) {
  const std::string name = side.compile.empty() ? candidate.sources[0].path : side.name + ".ptx";
  try {
    const ptx::Module module = ptx::parse(text, name);
    return outcomeOf(
        ptx::interpret(module, fitLaunch(candidate, module, name),
                       {.stepLimit = stepLimit,
                        .fileName = name,
                        .stop = stop,
                        .author = side.compile.empty() ? authorOf(text) : ptx::Author::Side}));
  } catch (const Error& error) {
    return unusable(error);
  }
}

gpu::Request requestFor(const Launch& launch, const Blob& image, const Attempt& attempt) {
  // That saves parsing PTX.
  const bool hasItsNames =
      launch.isPlain() && llvm::StringRef(image.view()).contains(".entry " + launch.kernel + "(");
  return {image, hasItsNames ? launch : withSymbols(launch, symbolsOf(image)), attempt.limits.run,
          attempt.fill};
}

Outcome outcomeOf(gpu::Reply reply) {
  using enum gpu::Reply::Status;
  Outcome outcome{.buffers = std::move(reply.buffers),
                  .output = std::move(reply.output),
                  .addresses = std::move(reply.addresses),
                  .device = Device::Gpu,
                  .time = reply.time};
  const auto end = [&](Ending ending, std::string_view cause, std::string details) {
    outcome.ending = ending;
    outcome.cause = cause;
    outcome.details = std::move(details);
  };
  const bool traps =
      reply.error == "CUDA_ERROR_LAUNCH_FAILED" || reply.error == "CUDA_ERROR_ASSERT";
  switch (reply.status) {
    case Finished: break;
    case Overran: end(Ending::Faulted, kOverrun, reply.error); break;
    case Displaced:
    case Refused: end(Ending::Rejected, "the driver refuses it", reply.error); break;
    case Faulted:
      end(Ending::Faulted, traps ? kTrap : reply.error, traps ? reply.error : "");
      break;
    case Hung:
      end(Ending::Hung, "it runs far too long",
          fmt::format("stopped after {:.1f} s", reply.time.count()));
  }
  return outcome;
}

size_t bytesHeldBy(const Outcome& outcome) {
  size_t bytes = outcome.output.size();
  for (const Overlay& buffer : outcome.buffers)
    bytes += buffer.size() + buffer.changedPages().size() * Overlay::kPageSize;
  return bytes;
}

}  // namespace

Outcome runOnGpu(gpu::Pool& gpus, const Blob& image, const Launch& launch, const Attempt& attempt,
                 const std::stop_token& stop) {
  return outcomeOf(gpus.run({}, {image, launch, attempt.limits.run, attempt.fill}, stop));
}

KernelHarness::KernelHarness(const Setup& setup, std::shared_ptr<gpu::Pool> gpus)
    : gpus_(std::move(gpus)) {
  for (const Side* side : {&setup.good, &setup.bad}) {
    if (side->run == Device::Host)
      throw Error("{}: a kernel cannot run on the host; use run = \"gpu\" or \"interpreter\"",
                  side->origin);
    if (!side->expected && side->run != Device::Interpreter)
      gpus_->warmUp(driverVariables(*side));
  }
}

Device KernelHarness::deviceFor(const Side& side, const Build& build, const std::stop_token& stop) {
  const bool endsInPtx = build.format == Format::Ptx;
  if (side.run == Device::Interpreter && !endsInPtx)
    throw Error(
        "{}: the interpreter runs PTX, but the {} side ends in machine code; drop its last "
        "stage, or use run = \"gpu\"",
        side.origin, side.name);
  if (side.run == Device::Interpreter)
    return Device::Interpreter;
  const gpu::Presence gpu = gpus_->presence(driverVariables(side), stop);
  if (!gpu && (side.run || !endsInPtx))
    throw Error(
        "{}: the {} side needs a GPU, and there is none: {}\nUse a machine that has one, or reach "
        "one with --launcher. A side that ends in PTX can run on the interpreter.",
        side.origin, side.name, gpu.absence);
  return gpu ? Device::Gpu : Device::Interpreter;
}

Outcome KernelHarness::run(const Case& candidate, const Side& side, const Attempt& attempt,
                           const std::stop_token& stop) {
  if (side.expected)
    return expectedOutcome(side, *candidate.launch);
  const Build built = build(candidate, side, attempt, stop);
  if (built.failure)
    return *built.failure;
  if (built.format != Format::Ptx && built.format != Format::Cubin &&
      built.format != Format::Fatbin)
    return unusable(Error("it ends in neither PTX nor a cubin; add a stage that makes one"));

  const Device device = deviceFor(side, built, stop);
  const Hash key = Hasher()
                       .add(side.name)
                       .add(side.environment)
                       .add(device == Device::Gpu)
                       .add(built.image.hash())
                       .add(candidate.launch->hash())
                       .add(attempt.fill)
                       .finish();
  if (const std::optional<Outcome> known = runs_.find(key);
      known && (!attempt.fresh || known->repeatable))
    return *known;
  Outcome outcome =
      device == Device::Gpu
          ? outcomeOf(gpus_->run(driverVariables(side),
                                 requestFor(*candidate.launch, built.image, attempt), stop))
          : interpretPtx(candidate, side, built.image, attempt.limits.steps, stop);
  runs_.insert(key, outcome, bytesHeldBy(outcome));
  return outcome;
}

Outcome KernelHarness::runImage(const Blob& image, const Launch& launch, const Attempt& attempt,
                                const std::stop_token& stop) {
  if (formatOf(image.view()) == Format::Ptx && !gpus_->presence({}, stop))
    return interpretPtx({{{"k.ptx", image}}, launch}, {}, image, attempt.limits.steps, stop);
  return outcomeOf(gpus_->run({}, requestFor(launch, image, attempt), stop));
}

gpu::Findings KernelHarness::sanitize(const Case& candidate, const Side& side,
                                      const Attempt& attempt, const std::stop_token& stop) {
  return gpus_->sanitize(
      driverVariables(side),
      requestFor(*candidate.launch, build(candidate, side, attempt, stop).image, attempt), stop);
}

}  // namespace gpu_reduce
