#include "oracles/validity/host/stand_in.h"

#include "oracles/validity/host/runtime/protocol.h"

namespace gpu_reduce {
namespace {

/// Our own builds of a program's CUDA sources.
class CudaUnits final : public DeviceCode {
 public:
  CudaUnits(const Case& program, CheckedBuilder& builder, const Launcher& launcher,
            const std::stop_token& stop)
      : launcher_(launcher) {
    for (const Case& unit : cudaUnitsOf(program))
      units_[unit.sources[0].path] = {unit, builder.build(unit, /*withSites=*/false, stop)};
  }

  unsigned architecture() const { return units_.begin()->second.build->module().architecture; }

  const ptx::Module& moduleOf(const std::string& unit) override {
    if (!units_.contains(unit))
      throw Error("it uses device code that the built-in Clang has not compiled");
    return units_.at(unit).build->module();
  }

  std::string whyMissing(const std::string& unit) override {
    const std::string& error = units_.at(unit).build->error();
    return "the built-in Clang has not compiled" + (error.empty() ? "" : ": " + error);
  }

  Outcome launch(const std::string& unit, Launch launch) override {
    const Case& sources = units_.at(unit).sources;
    Outcome outcome = launcher_({sources.sources, std::move(launch), sources.setup});
    heap_.note(&moduleOf(unit), outcome.cause);
    return outcome;
  }

 private:
  LostHeap heap_;
  struct Unit {
    Case sources;
    std::shared_ptr<const CheckedBuild> build;
  };

  const Launcher& launcher_;
  std::map<std::string, Unit> units_;
};

}  // namespace

void LostHeap::note(const ptx::Module* code, std::string_view rule) {
  if (mayHoldData_ && (rule == "out-of-bounds" || rule == "bad-free"))
    throw Error("a kernel may use what an earlier one has allocated, which is not kept");
  mayHoldData_ |= code && std::ranges::count(code->functions, "malloc", &ptx::Function::name) > 0;
}

std::vector<Case> cudaUnitsOf(const Case& program) {
  std::vector<Case> units;
  for (const Source& source : program.sources) {
    if (!source.isUnit() || !source.is(Lang::Cuda))
      continue;
    Case& unit = units.emplace_back(Case{{source}, {}, program.setup});
    std::ranges::copy_if(program.sources, std::back_inserter(unit.sources),
                         [](const Source& any) { return any.kind->isHeader; });
  }
  return units;
}

StandInRun runWithStandIn(const Case& program, Execution execution, CheckedBuilder& builder,
                          const Launcher& launcher, const std::stop_token& stop) {
  CudaUnits units(program, builder, launcher, stop);
  execution.environment[runtime::kCapability] = std::to_string(units.architecture());
  return serveKernels(std::move(execution), units, stop);
}

}  // namespace gpu_reduce
