#include "oracles/scripts/socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/janitor.h"

namespace gpu_reduce {
namespace {

constexpr size_t kLongestPath = sizeof(sockaddr_un::sun_path) - 1;

Descriptor openPrivateFolder(const fs::path& path) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  mkdir(path.c_str(), S_IRWXU);
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (fstat(folder.get(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    throw Error(
        "{} must be a folder that only you can open; remove it, or print the test again with "
        "another TMPDIR",
        path.native());
  return folder;
}

/// A new socket after `bind` or `connect`, if that succeeds.
template <typename Attach>
std::optional<Descriptor> attached(Attach attach, const fs::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(address.sun_path, kLongestPath);
  Descriptor end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (attach(end.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return std::nullopt;
  return end;
}

Channel channelOver(Descriptor end) {
  Descriptor copy(fcntl(end.get(), F_DUPFD_CLOEXEC, 3));
  return {std::move(end), std::move(copy)};
}

void startDetached(const Command& server, const Descriptor& input) {
  std::vector<char*> words(server.words.size() + 1);
  for (size_t i = 0; i < server.words.size(); ++i)
    words[i] = const_cast<char*>(server.words[i].c_str());
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  if (const pid_t child = fork(); child != 0) {
    waitpid(child, nullptr, 0);
    return;
  }
  if (setsid() > 0 && fork() == 0 && chdir(server.folder.c_str()) == 0) {
    dup2(input.get(), STDIN_FILENO);
    dup2(nowhere.get(), STDOUT_FILENO);
    dup2(nowhere.get(), STDERR_FILENO);
    unsetenv(kRunVariable);        // It outlives a client that is killed.
    closeFrom(STDERR_FILENO + 1);  // A reducer waits until its pipes close.
    execvp(words[0], words.data());
  }
  _exit(0);
}

}  // namespace

fs::path socketPath(std::string_view name) {
  const fs::path own = fs::path(fmt::format("gpu-reduce-{}", geteuid())) / name;
  const fs::path path = fs::absolute(fs::temp_directory_path()) / own;
  return path.native().size() <= kLongestPath ? path : "/tmp" / own;
}

Channel connectTo(const fs::path& socket, const Command& server) {
  // Of the clients that come at once, only the first starts a server.
  const Descriptor folder = openPrivateFolder(socket.parent_path());
  flock(folder.get(), LOCK_EX);
  if (std::optional<Descriptor> end = attached(connect, socket))
    return channelOver(std::move(*end));

  fs::remove(socket);
  const std::optional<Descriptor> listener = attached(bind, socket);
  std::optional<Descriptor> end;
  if (listener && chmod(socket.c_str(), S_IRUSR | S_IWUSR) == 0 &&
      listen(listener->get(), SOMAXCONN) == 0)
    end = attached(connect, socket);
  if (!end)
    throw Error("cannot listen on {}: {}", socket.native(), std::strerror(errno));
  startDetached(server, *listener);
  return channelOver(std::move(*end));
}

Listener::Listener(fs::path socket) : path_(std::move(socket)) {
  int listening = 0;
  socklen_t size = sizeof listening;
  if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) != 0 || !listening)
    throw Error("the server is started by the test that 'gpu-reduce script' prints");
}

Listener::~Listener() {
  // In this order, since a client replaces the socket once nobody listens.
  unlink(path_.c_str());
  const Descriptor nowhere(open("/dev/null", O_RDONLY | O_CLOEXEC));
  dup2(nowhere.get(), STDIN_FILENO);
}

std::optional<Channel> Listener::accept(Seconds patience) const {
  pollfd listener{STDIN_FILENO, POLLIN};
  if (poll(&listener, 1, static_cast<int>(patience.count() * 1000)) <= 0)
    return std::nullopt;
  Descriptor end(accept4(STDIN_FILENO, nullptr, nullptr, SOCK_CLOEXEC));
  return end.get() < 0 ? std::nullopt : std::optional(channelOver(std::move(end)));
}

}  // namespace gpu_reduce
