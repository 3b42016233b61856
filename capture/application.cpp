#include "capture/application.h"

#include <fcntl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <memory>

#include "support/cancellation.h"
#include "support/channel.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

Descriptor listenAt(const fs::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.native().size() >= sizeof address.sun_path)
    throw Error("{} is too long for a socket; set TMPDIR to a shorter path", path.native());
  path.native().copy(address.sun_path, sizeof address.sun_path);
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) < 0 ||
      listen(listener.get(), SOMAXCONN) < 0)
    throw Error("cannot listen at {}: {}", path.native(), strerror(errno));
  return listener;
}

/// The toolkit does not put CUPTI on the loader's path.
fs::path cuptiOfToolkit() {
  const fs::path toolkit = fs::weakly_canonical(findProgram("ptxas")).parent_path().parent_path();
  for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64"})
    for (const char* name : {"libcupti.so", "libcupti.so.13", "libcupti.so.12"})
      if (fs::path path = toolkit / folder / name; !toolkit.empty() && fs::exists(path))
        return path;
  return {};
}

constexpr const char* kLibrary = "gpu-reduce-capture.so";

std::map<std::string, std::string> injected(const fs::path& folder) {
  if (!Application::isSupported())
    throw Error(
        "this gpu-reduce was built without CUDA's cupti.h, so it cannot capture; set "
        "CUDA_HOME and build it again");
  std::map<std::string, std::string> variables{{"CUDA_INJECTION64_PATH", workerProgram(kLibrary)},
                                               {kSocketVariable, folder / "socket"}};
  if (const fs::path cupti = cuptiOfToolkit(); !cupti.empty())
    variables[kCuptiVariable] = cupti;
  return variables;
}

std::optional<PausedLaunch> greet(Descriptor socket, const std::stop_token& stop) {
  Descriptor copy(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
  const auto channel = std::make_shared<Channel>(std::move(socket), std::move(copy));
  const auto receive = [channel, stop] {
    while (!channel->ready(Seconds(1), stop)) {
    }
    return channel->receive();
  };
  const std::optional<std::string> message = receive();
  if (!message || message->size() < sizeof(Announcement))
    return std::nullopt;
  PausedLaunch launch{unpack<Announcement>(*message), message->substr(sizeof(Announcement))};
  if (launch.kind == Announcement::Kind::Failure)
    throw Error("{}", launch.kernel);
  if (launch.kind == Announcement::Kind::Remark) {
    spdlog::info("note: {}", launch.kernel);
    return std::nullopt;
  }
  launch.ask = [channel, receive](const Question& question, std::string_view name) {
    channel->send(pack(question, name));
    std::optional<std::string> answer = receive();
    if (!answer)
      throw Error("its process ended while it was being recorded");
    return std::move(*answer);
  };
  return launch;
}

}  // namespace

void exposeRunTimeCompilers(Command& command, const fs::path& folder) {
  fs::create_directories(folder / "jit");
  command.environment[kJitVariable] = folder / "jit";
  prependPath(command, "LD_AUDIT", workerProgram("gpu-reduce-jit.so"));
  // An auditor is loaded first, and leaves less room for the thread-local data of other libraries.
  prependPath(command, "GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=65536");

  const char* flags = std::getenv("XLA_FLAGS");
  command.environment["XLA_FLAGS"] =
      fmt::format(R"(--xla_dump_to="{}" {})", (folder / "xla").native(), flags ? flags : "");
  // These caches hold cubins without their PTX.
  command.environment["CUPY_CACHE_IN_MEMORY"] = "1";
  command.environment["JAX_ENABLE_COMPILATION_CACHE"] = "false";
  // Or else each run tunes afresh, with another number of launches.
  if (!std::getenv("TRITON_CACHE_AUTOTUNING"))
    command.environment["TRITON_CACHE_AUTOTUNING"] = "1";
}

bool Application::isSupported() { return fs::exists(workerProgram(kLibrary)); }

Application::Application(Runner runner)
    : listener_(listenAt(folder_ / "socket")),
      run_(std::async(std::launch::async, std::move(runner), injected(folder_.path()),
                      stop_.get_token())) {}

std::optional<PausedLaunch> Application::nextLaunch(const std::stop_token& stop) {
  for (;;) {
    throwIfStopped(stop);
    const bool ended = run_.wait_for(Seconds(0)) == std::future_status::ready;
    if (pollfd waiting{listener_.get(), POLLIN}; poll(&waiting, 1, ended ? 0 : 20) > 0) {
      Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (std::optional<PausedLaunch> launch = greet(std::move(socket), stop))
        return launch;
    } else if (ended) {
      run_.get();
      return std::nullopt;
    }
  }
}

}  // namespace gpu_reduce::capture
