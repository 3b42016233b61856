#include "oracles/validity/host/driver_harness.h"

#include <llvm/ADT/STLExtras.h>

#include "languages/ptx/link.h"
#include "languages/ptx/parser.h"
#include "oracles/execution/interpreted.h"
#include "oracles/validity/host/kernel_server.h"

namespace gpu_reduce {
namespace {

constexpr std::string_view kStartOfPtx = "// BEGIN PREAMBLE";

/// What the program hands to its driver.
class LoadedCode final : public DeviceCode {
 public:
  using Modules = Cache<std::shared_ptr<const ptx::Module>>;
  using Runner = std::function<Outcome(const ptx::Module&, const Launch&)>;

  LoadedCode(Modules& known, Runner runner) : known_(known), runner_(std::move(runner)) {}

  bool isEmpty() const { return units_.empty(); }

  void link(const std::string& unit, const std::vector<std::string>& texts) override {
    const Hash key = Hasher().add(texts).finish();
    std::shared_ptr<const ptx::Module>& module = units_[unit] = known_.find(key).value_or(nullptr);
    if (module)
      return;
    module = std::make_shared<ptx::Module>(ptx::parse(Blob(ptx::link(texts)), "offloaded.ptx"));
    known_.insert(key, module, 20 * module->text.size());
  }

  const ptx::Module& moduleOf(const std::string& unit) override { return *units_.at(unit); }

  Outcome launch(const std::string& unit, Launch launch) override {
    Outcome outcome = runner_(moduleOf(unit), launch);
    if (outcome.ending == Outcome::Ending::Rejected)
      throw Error("its region {}", describeEnding(outcome));
    return outcome;
  }

 private:
  Modules& known_;
  Runner runner_;
  std::map<std::string, std::shared_ptr<const ptx::Module>> units_;
};

/// GCC's code counts on more than the ISA promises. So only what a GPU too would take for a fault
/// is one, and any other finding is a limit of the interpreter.
Outcome interpretRegion(const ptx::Module& module, const Launch& launch, uint64_t steps,
                        const std::stop_token& stop) {
  const ptx::Execution execution = ptx::interpret(
      module, launch,
      {.stepLimit = steps, .fileName = "offloaded.ptx", .stop = stop, .author = ptx::Author::Side});
  if (execution.status == ptx::Execution::Status::Undefined &&
      !llvm::is_contained({"out-of-bounds", "misaligned"},
                          std::string_view(execution.diagnosis.rule)))
    return {Outcome::Ending::Rejected, "cannot be interpreted", execution.diagnosis.message};
  return outcomeOf(execution);
}

}  // namespace

std::vector<std::string> offloadedPtxIn(std::string_view image) {
  std::vector<std::string> units;
  for (size_t at = 0; (at = image.find(kStartOfPtx, at)) != image.npos; at += units.back().size())
    units.emplace_back(image.substr(at, image.find('\0', at) - at));
  return units;
}

Outcome DriverHarness::run(const Case& candidate, const Side& side, const Attempt& attempt,
                           const std::stop_token& stop) {
  const auto plainly = [&] { return ProgramHarness::run(candidate, side, attempt, stop); };
  if (side.expected || side.run == Device::Host)
    return plainly();
  const Build built = build(candidate, side, {attempt.limits, attempt.shortCuts}, stop);
  if (built.failure)
    return *built.failure;
  if (!llvm::StringRef(built.image.view()).contains(kStartOfPtx)) {
    // A candidate may have lost its last region.
    if (side.run == Device::Interpreter || (side.run == Device::Gpu && hasInterpreted_))
      return {Outcome::Ending::Rejected, "it has no PTX from GCC to interpret",
              "Offload with -foffload=nvptx-none, or use run = \"host\" or \"gpu\"."};
    return plainly();
  }
  const bool onGpu = side.run != Device::Interpreter && gpus_->presence({}, stop);
  if (onGpu && attempt.shortCuts != ShortCuts::StandIn)
    return plainly();
  if (!onGpu && side.run == Device::Gpu)
    hasInterpreted_ = true;

  Side offloaded = side;
  offloaded.run = Device::Gpu;
  // The program waits while its regions are compiled or interpreted.
  Execution execution = executionFor(candidate, offloaded, built, attempt);
  execution.timeLimit += Seconds(onGpu ? 10 : 300);
  execution.libraries["libcuda.so.1"] = loadFile(workerProgram("libgpu-reduce-driver.so"));
  const Hash key = Hasher().add(hashOf(execution)).add(onGpu).finish();
  if (const std::optional<Outcome> known = runs_.find(key); known && !attempt.fresh)
    return *known;

  LoadedCode code(modules_, [&](const ptx::Module& module, const Launch& launch) {
    return onGpu ? runOnGpu(*gpus_, module.text, launch, attempt, stop)
                 : interpretRegion(module, launch, attempt.limits.steps, stop);
  });
  StandInRun served = serveKernels(execution, code, stop);
  if (!served.obstacle.empty())
    return {Outcome::Ending::Rejected, "the stand-in for the driver cannot run it",
            served.obstacle};
  if (code.isEmpty())
    return {Outcome::Ending::Rejected, "it never reaches the device", served.outcome.errors};
  served.outcome.device = onGpu ? Device::Gpu : Device::Interpreter;
  if (!attempt.fresh)
    runs_.insert(key, served.outcome, served.outcome.output.size());
  return served.outcome;
}

}  // namespace gpu_reduce
