#include "oracles/validity/host/stand_in.h"

#include <fcntl.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <sys/stat.h>

#include <cstring>
#include <future>

#include "languages/ptx/operations/operation.h"
#include "oracles/execution/interpreted.h"
#include "oracles/execution/symbols.h"
#include "oracles/validity/host/runtime/protocol.h"
#include "support/cancellation.h"
#include "support/channel.h"
#include "support/temporary_folder.h"
#include "support/wire.h"

namespace gpu_reduce {
namespace {

struct CudaUnit {
  Case sources;
  std::shared_ptr<const CheckedBuild> build;
};

/// Empty if there is no such variable, or if it starts with an address in it.
std::string firstContentOf(const std::string& name, const ptx::Module& module) {
  const auto variable = std::ranges::find_if(module.variables, [&](const ptx::Variable& any) {
    return !any.function && !any.isExtern && any.name == name;
  });
  if (variable == module.variables.end() ||
      !llvm::all_of(variable->initialiser, std::mem_fn(&ptx::Operand::isConstant)))
    return "";
  std::string bytes;
  for (const ptx::Operand& value : variable->initialiser)
    bytes += toBytes(ptx::constantAs(value, variable->type), variable->type.bytes());
  bytes.resize(variable->bytes());
  return bytes;
}

constexpr uint64_t kLargestBlock = 1024;

runtime::Reply describe(const ptx::Function& kernel, const ptx::Module& module) {
  runtime::Reply reply{.mostThreads =
                           kernel.largestBlock ? kernel.largestBlock->volume() : kLargestBlock};
  for (const uint32_t parameter : kernel.parameters)
    reply.parameterSizes.push_back(module.variables[parameter].bytes());
  return reply;
}

Launch launchOf(runtime::Request& request, const ptx::Function& kernel, const ptx::Module& module) {
  const runtime::Geometry& geometry = request.geometry;
  Launch launch{.kernel = request.name,
                .grid = geometry.grid,
                .block = geometry.block,
                .sharedBytes = static_cast<uint32_t>(geometry.sharedBytes),
                .isCooperative = geometry.isCooperative,
                .limits = {.heap = geometry.heapBytes}};
  if (launch.threads() == 0 || launch.block.volume() > kLargestBlock)
    throw Error("it launches a kernel with a grid or a block that no GPU takes");
  for (const auto& [parameter, bytes] : llvm::zip(kernel.parameters, request.parameters))
    launch.arguments.push_back(scalarFor(module.variables[parameter], bytes));
  std::map<uint64_t, size_t> variables;
  for (auto& [address, variable, bytes] : request.memory) {
    if (!variable.empty())
      variables[address] = launch.arguments.size();
    launch.arguments.push_back(
        {.isBuffer = true,
         .type = bytes.size() % 4 == 0 ? Element::U32 : Element::U8,
         .bytes = Blob(std::move(bytes)),
         .role = variable.empty() ? Argument::Role::Memory : Argument::Role::Variable,
         .variable = variable,
         .address = variable.empty() ? address : 0});
  }
  launch.findPointers(variables);
  return launch;
}

class Server {
 public:
  Server(const std::vector<CudaUnit>& units, const Launcher& launcher)
      : units_(units), launcher_(launcher) {}

  /// Until the program ends, or must be ended. Only in the second case is there an outcome.
  StandInRun serve(const Channel& channel) && {
    try {
      while (const std::optional<std::string> message = channel.receive()) {
        const runtime::Reply reply =
            answer(wire::decoded<runtime::Request>(std::string_view(*message)));
        channel.send(result_.outcome.finished() ? wire::encoded(reply) : "");
      }
    } catch (const Error& error) {
      result_.obstacle = error.what();
    }
    return std::move(result_);
  }

 private:
  runtime::Reply answer(runtime::Request request);

  const std::vector<CudaUnit>& units_;
  const Launcher& launcher_;
  StandInRun result_;
};

runtime::Reply Server::answer(runtime::Request request) {
  using enum runtime::Request::Kind;
  if (request.kind == GiveUp)
    throw Error("{}", request.name);
  if (request.kind == Streams) {
    result_.overlapsStreams = true;
    return {};
  }
  const auto unit = llvm::find_if(
      units_, [&](const CudaUnit& any) { return any.sources.sources[0].path == request.unit; });
  const ptx::Module* module = unit == units_.end() ? nullptr : &unit->build->module();
  if (module && request.kind == Variable)
    return {.bytes = firstContentOf(request.name, *module)};
  const std::vector<std::string> names =
      module ? symbolsCalled(request.name, Symbols(*module).kernels) : Words();
  if (names.size() != 1)
    throw Error("it launches {}, which the built-in Clang has not compiled{}",
                nameInSource(request.name),
                module && !unit->build->error().empty() ? ": " + unit->build->error() : "");
  const ptx::Function& kernel = *module->kernel(request.name = names[0]);
  if (request.kind == Describe)
    return describe(kernel, *module);

  Case launch = unit->sources;
  launch.launch = launchOf(request, kernel, *module);
  const Outcome outcome = launcher_(launch);
  if (!outcome.finished())
    result_.outcome = outcome;
  runtime::Reply reply{.bytes = outcome.output};
  for (size_t i = request.parameters.size(); i < outcome.buffers.size(); ++i) {
    std::map<uint64_t, std::string>& changes = reply.changes.emplace_back();
    for (const auto& [page, content] : outcome.buffers[i].changedPages())
      changes[page * Overlay::kPageSize] = content;
  }
  return reply;
}

Descriptor openPipe(const fs::path& path, int access) {
  mkfifo(path.c_str(), S_IRUSR | S_IWUSR);
  Descriptor end(open(path.c_str(), access | O_CLOEXEC));
  if (end.get() < 0)
    throw Error("cannot make the pipe {}: {}", path.native(), std::strerror(errno));
  return end;
}

}  // namespace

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
  std::vector<CudaUnit> units;
  for (const Case& unit : cudaUnitsOf(program))
    units.push_back({unit, builder.build(unit, /*withSites=*/false, stop)});

  const TemporaryFolder folder;
  const fs::path requests = folder / "requests", replies = folder / "replies";
  execution.environment.insert(
      {{runtime::kRequests, requests},
       {runtime::kReplies, replies},
       {runtime::kFill, execution.conditions.fill == Fill::Zero ? "0" : "170"},
       {runtime::kCapability, std::to_string(units.at(0).build->module().architecture)}});
  std::future<StandInRun> server;
  Outcome outcome;
  {
    // While these are open, no other opening waits. Once they close, the server sees the end.
    const Descriptor holders[] = {openPipe(requests, O_RDWR), openPipe(replies, O_RDWR)};
    Channel channel(openPipe(requests, O_RDONLY), openPipe(replies, O_WRONLY));
    server = std::async(std::launch::async, [&, channel = std::move(channel)] {
      // An empty reply ends the program.
      const llvm::scope_exit ending([&] { channel.send(""); });
      return Server(units, launcher).serve(channel);
    });
    outcome = execute(execution, stop);
  }
  StandInRun served = server.get();
  if (served.outcome.finished())
    served.outcome = std::move(outcome);
  return served;
}

}  // namespace gpu_reduce
