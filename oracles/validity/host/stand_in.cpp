#include "oracles/validity/host/stand_in.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <future>

#include "oracles/validity/host/runtime/protocol.h"
#include "support/cancellation.h"
#include "support/channel.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

struct CudaUnit {
  Case sources;
  std::shared_ptr<const CheckedBuild> build;
};

/// The program is gone, or its stand-in has given up.
struct Over {
  std::string reason;
};

std::string receive(const Channel& channel) {
  std::optional<std::string> message = channel.receive();
  if (!message || message->empty())
    throw Over{message ? channel.receive().value_or("") : ""};
  return std::move(*message);
}

void reply(const Channel& channel, const std::string& message) {
  channel.send(runtime::kReply + message);
}

Launch receiveLaunch(const Channel& channel, size_t parameters) {
  constexpr uint64_t kLargestBlock = 1024;
  runtime::Geometry geometry;
  receive(channel).copy(reinterpret_cast<char*>(&geometry), sizeof geometry);
  Launch launch{.grid = geometry.grid,
                .block = geometry.block,
                .sharedBytes = static_cast<uint32_t>(geometry.sharedBytes)};
  for (size_t i = 0; i < parameters; ++i) {
    const std::string message = receive(channel);
    const Blob bytes(message.substr(1));
    launch.arguments.push_back({message[0] == runtime::kBuffer,
                                bytes.size() % 4 == 0 ? Element::U32 : Element::U8, bytes});
  }
  if (launch.threads() == 0 || launch.block.volume() > kLargestBlock)
    throw Error("it launches a kernel with a grid or a block that no GPU takes");
  return launch;
}

void serveLaunch(const Channel& channel, const std::vector<CudaUnit>& units,
                 const Launcher& launcher) {
  const std::string name = receive(channel);
  const auto unit = std::ranges::find_if(
      units, [&](const CudaUnit& each) { return each.build->module().kernel(name); });
  if (unit == units.end())
    throw Error("it launches {}, which is in none of its sources", name);
  const ptx::Module& module = unit->build->module();
  const ptx::Function& kernel = *module.kernel(name);
  std::string sizes;
  for (const uint32_t parameter : kernel.parameters)
    sizes += toBytes(module.variables[parameter].bytes(), sizeof(uint32_t));
  reply(channel, sizes);

  Case launch = unit->sources;
  launch.launch = receiveLaunch(channel, kernel.parameters.size());
  // Compilers name a static kernel differently, so the only kernel goes unnamed.
  launch.launch->kernel = module.kernel("") ? "" : name;
  const Outcome outcome = launcher(launch);
  reply(channel, outcome.output);
  for (size_t i = 0; i < outcome.buffers.size(); ++i)
    if (launch.launch->arguments[i].isBuffer)
      reply(channel, outcome.buffers[i].flatten());
}

/// Returns why it stopped, which is nothing if the program ended.
std::string serve(const Channel& channel, const std::vector<CudaUnit>& units,
                  const Launcher& launcher) {
  try {
    while (true)
      serveLaunch(channel, units, launcher);
  } catch (const Over& over) {
    return over.reason;
  } catch (const Error& error) {
    channel.send("");
    return error.what();
  }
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
       {runtime::kFill, execution.conditions.fill == Fill::Zero ? "0" : "170"}});
  std::future<std::string> server;
  StandInRun served;
  {
    // While these are open, no other opening waits. Once they close, the server sees the end.
    const Descriptor holders[] = {openPipe(requests, O_RDWR), openPipe(replies, O_RDWR)};
    Channel channel(openPipe(requests, O_RDONLY), openPipe(replies, O_WRONLY));
    server = std::async(std::launch::async, [&, channel = std::move(channel)] {
      return serve(channel, units, launcher);
    });
    served.outcome = execute(execution, stop);
  }
  served.obstacle = server.get();
  return served;
}

}  // namespace gpu_reduce
