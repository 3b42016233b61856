#include "oracles/judge/apparatus.h"

#include "oracles/execution/build_harness.h"
#include "oracles/validity/construct_guard.h"
#include "oracles/validity/flag_guard.h"
#include "oracles/validity/host/driver_harness.h"
#include "oracles/validity/host/guard.h"
#include "oracles/validity/host/rounding_guard.h"
#include "oracles/validity/offload/guard.h"
#include "oracles/validity/promise_guard.h"
#include "oracles/validity/ptx/guards.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

template <typename Made, typename... Arguments>
Made* install(std::unique_ptr<Harness>& harness, Arguments&&... arguments) {
  harness = std::make_unique<Made>(std::forward<Arguments>(arguments)...);
  return static_cast<Made*>(harness.get());
}

}  // namespace

Apparatus::Apparatus(const Case& original, Comparison& comparison, const JudgeOptions& options) {
  const std::shared_ptr<gpu::Pool>& gpus = options.gpus;
  const Setup& setup = *original.setup;
  // Without a launch, a kernel can only be compiled.
  const bool lacksLaunch = !original.launch && original.sources[0].is(Lang::Ptx);
  if (lacksLaunch || setup.lacksGoodSide() || !setup.message.empty()) {
    runNothing(original);
    return;
  }

  KernelHarness* kernels = nullptr;
  if (!setup.emits.empty())
    install<BuildHarness>(harness, original);
  else if (original.launch)
    kernels = install<KernelHarness>(harness, setup, gpus);
  else if (original.has(Lang::Cuda) && setup.good.run != Device::Host &&
           setup.bad.run != Device::Host)
    standIn = install<StandInHarness>(harness, original, programReference, gpus);
  else
    install<DriverHarness>(harness, original, gpus);

  // The stand-in runs the checked build.
  if (options.skipsChecks && !original.launch &&
      (!standIn || (setup.good.run != Device::Interpreter && setup.bad.run != Device::Interpreter)))
    return;
  if (original.launch)
    guards.push_back(std::make_unique<InterpreterGuard>(builder));
  else
    guards.push_back(std::make_unique<HostGuard>(programReference, comparison.ofPrints()));
  if (kernels)
    guards.push_back(std::make_unique<SanitizerGuard>(*kernels));
  if (!original.launch && offload::needsOffloadGuard(original))
    guards.push_back(std::make_unique<offload::OffloadGuard>(original, comparison.ofPrints()));
  if (!original.launch)
    guards.push_back(std::make_unique<RoundingGuard>(programReference));
  if (setup.emits.empty())
    guards.push_back(std::make_unique<PromiseGuard>());
  guards.push_back(std::make_unique<ConstructGuard>());
  guards.push_back(std::make_unique<FlagGuard>());
}

void Apparatus::runNothing(const Case& original) {
  runsNothing = true;
  guards.clear();
  // It builds other things than the side's line says.
  if (standIn && original.setup->bad.run == Device::Interpreter)
    return;
  harness = std::make_unique<BuildHarness>(original, harness.get());
  standIn = nullptr;
}

}  // namespace gpu_reduce
