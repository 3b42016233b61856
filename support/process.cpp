#include "support/process.h"

#include <fcntl.h>
#include <llvm/Support/Program.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>

#include "support/cancellation.h"
#include "support/descriptor.h"
#include "support/error.h"
#include "support/process_table.h"

namespace gpu_reduce {
namespace {

using namespace std::chrono_literals;

/// How much of each stream is kept, and how much of both is taken for a flood.
constexpr size_t kOutputLimit = size_t{64} << 20, kFlood = size_t{1} << 30;

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry; ++entry)
    if (!changes.contains(std::string(*entry, strcspn(*entry, "="))))
      entries.emplace_back(*entry);
  for (const auto& [name, value] : changes)
    entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> pointersTo(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings)
    pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Appends what a polled pipe holds, and retires it at its end. Returns how many bytes came.
size_t drain(pollfd& pipe, std::string& text) {
  if (pipe.revents == 0)
    return 0;
  std::array<char, 1 << 16> chunk;
  const ssize_t count = read(pipe.fd, chunk.data(), chunk.size());
  if (count <= 0)
    pipe.fd = -1;
  else if (text.size() < kOutputLimit)
    text.append(chunk.data(), count);
  return std::max<ssize_t>(count, 0);
}

/// Watches for a child that would take the machine down with it.
class Watchdog {
 public:
  /// What it does to be stopped for, or nothing.
  std::string_view excessOf(pid_t group, size_t printed) {
    if (printed > kFlood)
      return "it prints without end";
    if (Clock::now() < nextLook_)
      return {};
    nextLook_ = Clock::now() + kInterval;
    return starvesMachine(group) ? "it uses up the machine's memory" : "";
  }

 private:
  static constexpr auto kInterval = 50ms;
  Clock::time_point nextLook_ = Clock::now() + kInterval;
};

/// With all signals blocked. If the program cannot be started, its errno is written to `failure`.
pid_t spawn(char* const* words, char* const* variables, const char* folder, Streams streams,
            int failure) {
  // NOLINTNEXTLINE(bugprone-unsafe-functions): a fork would copy the page tables of a large case.
  if (const pid_t child = vfork(); child != 0)
    return child;
  setpgid(0, 0);
  for (int number = 1; number < NSIG; ++number)
    std::signal(number, SIG_DFL);
  const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int target = 0; const int stream : {streams.input, streams.output, streams.errors})
    dup2(stream < 0 ? nowhere : stream, target++);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (*folder == '\0' || chdir(folder) == 0)
    execvpe(words[0], words, variables);
  const int error = errno;
  _exit(write(failure, &error, sizeof error) > 0 ? 127 : 126);
}

}  // namespace

void prependPath(Command& command, const char* variable, const std::string& path) {
  const char* inherited = std::getenv(variable);
  std::string& list =
      command.environment.emplace(variable, inherited ? inherited : "").first->second;
  list = list.empty() ? path : path + ":" + list;
}

/// By way of a descriptor, since LD_PRELOAD cannot hold the blanks that our own folder may have.
void preloadLibrary(Command& command, const char* name) {
  static std::mutex mutex;
  static std::map<std::string, Descriptor> libraries;
  const std::lock_guard lock(mutex);
  if (!libraries.contains(name))
    libraries.emplace(name, open(workerProgram(name).c_str(), O_RDONLY | O_CLOEXEC));
  if (libraries.at(name).get() < 0)
    throw Error("{} is missing; install gpu-reduce again", workerProgram(name).native());
  prependPath(command, "LD_PRELOAD",
              fmt::format("/proc/{}/fd/{}", getpid(), libraries.at(name).get()));
}

/// posix_spawn cannot change the folder before glibc 2.29.
Child::Child(const Command& command, Streams streams) {
  const std::vector<std::string> environment = environmentWith(command.environment);
  const auto words = pointersTo(command.words), variables = pointersTo(environment);
  Pipe failure;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_ =
      spawn(words.data(), variables.data(), command.folder.c_str(), streams, failure.writer.get());
  int error = pid_ < 0 ? errno : 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  failure.writer = Descriptor();
  if (pid_ > 0 && read(failure.reader.get(), &error, sizeof error) > 0)
    waitpid(std::exchange(pid_, 0), nullptr, 0);
  if (error != 0)
    throw Error("cannot run '{}': {}", command.words.at(0), strerror(error));
}

void Child::kill(int signal) const {
  if (pid_ > 0)
    ::kill(-pid_, signal);
}

void Child::terminate() const {
  if (pid_ > 0)
    ::kill(-pid_, SIGTERM);
}

bool Child::ended(Seconds patience) const {
  // The child stays a zombie until finish, so its number cannot pass to another process group.
  for (const auto deadline = Clock::now() + patience;; std::this_thread::sleep_for(100us)) {
    siginfo_t info{};
    if (pid_ <= 0 || waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid)
      return true;
    if (Clock::now() >= deadline)
      return false;
  }
}

Exit Child::finish() {
  if (pid_ <= 0)
    return exit_;
  kill();
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  exit_ = WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{WEXITSTATUS(status)};
  return exit_;
}

Finished runToEnd(const Command& command, Seconds timeLimit, const std::stop_token& stop,
                  const fs::path& input) {
  throwIfStopped(stop);
  const Descriptor inputFile(open(input.c_str(), O_RDONLY | O_CLOEXEC));
  if (inputFile.get() < 0)
    throw Error("cannot read {}: {}", input.native(), strerror(errno));
  Pipe output, errors;
  const Clock::time_point start = Clock::now();
  Child child(command, {inputFile.get(), output.writer.get(), errors.writer.get()});
  output.writer = Descriptor();
  errors.writer = Descriptor();

  Finished finished;
  Watchdog watchdog;
  std::string_view excess;
  size_t printed = 0;
  {
    const std::stop_callback onStop(stop, [&] { child.kill(); });
    std::array<pollfd, 2> pipes = {{{output.reader.get(), POLLIN}, {errors.reader.get(), POLLIN}}};
    // The pipes may close before the child ends, or be held open by what it leaves behind.
    for (bool done = false; !done && !finished.timedOut && excess.empty();) {
      if (pipes[0].fd < 0 && pipes[1].fd < 0) {
        done = child.ended(50ms);
      } else if (poll(pipes.data(), pipes.size(), /*timeout=*/50) > 0) {
        printed += drain(pipes[0], finished.output) + drain(pipes[1], finished.errors);
      } else {
        done = child.ended() && poll(pipes.data(), pipes.size(), 0) == 0;
      }
      finished.timedOut = !done && Clock::now() - start > timeLimit;
      excess = done ? "" : watchdog.excessOf(child.group(), printed);
    }
  }
  finished.exit = child.finish();
  if (!excess.empty())
    finished = {.exit = finished.exit, .errors = fmt::format("stopped, since {}\n", excess)};
  finished.time = Clock::now() - start;
  throwIfStopped(stop);
  return finished;
}

fs::path findProgram(std::string_view name) {
  const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
  return path ? *path : "";
}

fs::path workerProgram(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "libexec/gpu-reduce" /
         name;
}

}  // namespace gpu_reduce
