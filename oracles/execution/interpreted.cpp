#include "oracles/execution/interpreted.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include "oracles/execution/kernel_name.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using Status = ptx::Execution::Status;

const ptx::Function& kernelIn(const ptx::Module& module, const std::string& name,
                              const std::string& fileName) {
  if (const ptx::Function* kernel = module.kernel(name))
    return *kernel;
  std::vector<std::string> names, matches;
  for (const ptx::Function& function : module.functions) {
    if (!function.isKernel || !function.isDefined)
      continue;
    const std::string symbol(function.name), inSource = nameInSource(symbol);
    names.push_back(inSource == symbol ? symbol : fmt::format("{} ({})", inSource, symbol));
    if (inSource == name || baseName(symbol) == name)
      matches.push_back(symbol);
  }
  if (matches.size() == 1)
    return *module.kernel(matches[0]);
  if (names.empty())
    throw Error("{} has no kernel; a launch needs an .entry or a __global__ function", fileName);
  throw Error("{} has {}; set kernel = \"NAME\" in [launch], or --kernel, to one of: {}", fileName,
              name.empty()      ? "several kernels"
              : matches.empty() ? "no kernel '" + name + "'"
                                : "several kernels '" + name + "'",
              fmt::join(names, ", "));
}

void checkArguments(const Case& candidate, const ptx::Module& module, const ptx::Function& kernel,
                    const std::string& place) {
  const std::vector<Argument>& arguments = candidate.launch->arguments;
  const std::string& origin = candidate.setup->launchOrigin;
  if (arguments.size() != kernel.parameters.size())
    throw Error("{}: {} has {} parameters, but the launch has {} arguments; give one for each",
                origin, place, kernel.parameters.size(), arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ptx::Variable& parameter = module.variables[kernel.parameters[i]];
    const uint64_t size = parameter.bytes();
    if (size == (arguments[i].isBuffer ? sizeof(uint64_t) : arguments[i].bytes.size()))
      continue;
    const std::string remedy =
        parameter.isArray ? fmt::format("bytes = \"{} hex digits\"", 2 * size)
        : parameter.type.kind == ptx::Type::Kind::Float ? fmt::format("f{} = ...", 8 * size)
                                                        : fmt::format("u{} = ...", 8 * size);
    throw Error(
        "{}: argument {} is {}, but parameter '{}' of {} has {} bytes; pass {{ {} }}{}", origin, i,
        arguments[i].isBuffer ? "a buffer"
                              : fmt::format("a scalar of {} bytes", arguments[i].bytes.size()),
        parameter.name, place, size, remedy, size == 8 ? " or a buffer" : "");
  }
}

}  // namespace

Launch fitLaunch(const Case& candidate, const ptx::Module& module, const std::string& fileName) {
  Launch launch = *candidate.launch;
  const ptx::Function& kernel = kernelIn(module, launch.kernel, fileName);
  launch.kernel = kernel.name;
  const std::string place =
      Source(fileName).is(Lang::Ptx)
          ? fmt::format("kernel '{}' ({}:{})", kernel.name, fileName, kernel.line)
          : fmt::format("kernel '{}' ({})", nameInSource(launch.kernel), fileName);
  checkArguments(candidate, module, kernel, place);

  if (const std::optional<Dim3>& block = kernel.requiredBlock; block && *block != launch.block)
    throw Error("{}: {} has .reqntid; set block = [{}, {}, {}]", candidate.setup->launchOrigin,
                place, block->x, block->y, block->z);
  if (kernel.largestBlock && kernel.largestBlock->volume() < launch.block.volume())
    throw Error("{}: {} has .maxntid; use a block of at most {} threads",
                candidate.setup->launchOrigin, place, kernel.largestBlock->volume());
  return launch;
}

bool needsOtherBlocks(const ptx::Diagnosis& diagnosis) {
  return diagnosis.rule == "endless-loop" || diagnosis.rule == "deadlock";
}

Outcome outcomeOf(const ptx::Execution& execution) {
  Outcome outcome{.details = execution.diagnosis.message,
                  .buffers = execution.buffers,
                  .output = llvm::join(execution.prints, ""),
                  .device = Device::Interpreter,
                  .repeatable = !execution.firstOpen && execution.unspecified.empty()};
  const auto end = [&](Outcome::Ending ending, std::string_view cause) {
    outcome.ending = ending;
    outcome.cause = cause;
  };
  switch (execution.status) {
    case Status::Finished: break;
    case Status::Trapped: end(Outcome::Ending::Faulted, kTrap); break;
    case Status::OutOfSteps: end(Outcome::Ending::Hung, "it runs far too long"); break;
    case Status::Unsupported:
      end(Outcome::Ending::Rejected, "the interpreter cannot run it");
      break;
    case Status::Cancelled: throw Cancelled();
    case Status::Undefined:
      end(needsOtherBlocks(execution.diagnosis) ? Outcome::Ending::Hung : Outcome::Ending::Faulted,
          execution.diagnosis.rule);
  }
  return outcome;
}

}  // namespace gpu_reduce
