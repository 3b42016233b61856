#include "oracles/validity/host/kernel_server.h"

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

Words globalsOf(const ptx::Module& module) {
  Words names;
  for (const ptx::Variable& variable : module.variables)
    if (!variable.function && !variable.isExtern && variable.space == ptx::Space::Global)
      names.emplace_back(variable.name);
  return names;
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
                .limits = {.heap = geometry.heapBytes},
                .cluster = geometry.cluster};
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
  explicit Server(DeviceCode& code) : code_(code) {}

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

  DeviceCode& code_;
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
  if (request.kind == Link)
    code_.link(request.unit, request.parameters);
  const ptx::Module& module = code_.moduleOf(request.unit);
  if (request.kind == Link)
    return {.variables = globalsOf(module)};
  if (request.kind == Variable)
    return {.bytes = firstContentOf(request.name, module)};
  const Words names = module.kernel(request.name)
                          ? Words{request.name}
                          : symbolsCalled(request.name, Symbols(module).kernels);
  if (names.size() != 1)
    throw Error("it launches {}, which {}", nameInSource(request.name),
                code_.whyMissing(request.unit));
  const ptx::Function& kernel = *module.kernel(request.name = names[0]);
  if (request.kind == Describe)
    return describe(kernel, module);

  const Outcome outcome = code_.launch(request.unit, launchOf(request, kernel, module));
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

StandInRun serveKernels(Execution execution, DeviceCode& code, const std::stop_token& stop) {
  const TemporaryFolder folder;
  const fs::path requests = folder / "requests", replies = folder / "replies";
  execution.environment.insert(
      {{runtime::kRequests, requests},
       {runtime::kReplies, replies},
       {runtime::kFill, execution.conditions.fill == Fill::Zero ? "0" : "170"}});
  std::future<StandInRun> server;
  Outcome outcome;
  {
    // While these are open, no other opening waits. Once they close, the server sees the end.
    const Descriptor holders[] = {openPipe(requests, O_RDWR), openPipe(replies, O_RDWR)};
    Channel channel(openPipe(requests, O_RDONLY), openPipe(replies, O_WRONLY));
    server = std::async(std::launch::async, [&, channel = std::move(channel)] {
      // An empty reply ends the program.
      const llvm::scope_exit ending([&] { channel.send(""); });
      return Server(code).serve(channel);
    });
    outcome = execute(execution, stop);
  }
  StandInRun served = server.get();
  if (served.outcome.finished())
    served.outcome = std::move(outcome);
  return served;
}

}  // namespace gpu_reduce
