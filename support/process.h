// Child processes. Each leads its own process group, which ends with it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "support/files.h"

namespace gpu_reduce {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Command {
  std::vector<std::string> words;  ///< The first is looked up on the PATH unless it has a slash.
  fs::path folder;                 ///< Ours, if empty.
  std::map<std::string, std::string> environment;  ///< On top of ours.
};

/// Puts a path first in a variable that lists them with colons between.
void prependPath(Command& command, const char* variable, const std::string& path);

/// Has the command load a library that lies beside our workers. Throws an Error if that is missing.
void preloadLibrary(Command& command, const char* name);

/// Descriptors for a child's standard streams. -1 stands for /dev/null.
struct Streams {
  int input = -1, output = -1, errors = -1;
};

struct Exit {
  int code = 0;
  int signal = 0;  ///< The signal that ended it, if one did.
};

class Child {
 public:
  /// Throws an Error if the program cannot be started.
  Child(const Command& command, Streams streams);
  ~Child() { finish(); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  pid_t group() const { return pid_; }

  /// Signals the group. Safe from any thread, until finish is called.
  void kill(int signal = SIGKILL) const;
  /// Asks the group to end. Likewise.
  void terminate() const;
  /// Whether it has ended by itself; waits for at most `patience`.
  bool ended(Seconds patience = {}) const;
  /// Kills what is left of the group, and collects the exit status.
  Exit finish();

 private:
  pid_t pid_ = 0;
  Exit exit_;
};

struct Finished {
  Exit exit;
  bool timedOut = false;
  std::string output, errors;  ///< Each is cut off after 64 MiB.
  Seconds time{};

  bool succeeded() const { return !timedOut && exit.code == 0 && exit.signal == 0; }
};

/// Runs a command to its end. One that prints without end, or uses up the machine's memory, is
/// killed, and `errors` says so. Throws Cancelled if stopped.
Finished runToEnd(const Command& command, Seconds timeLimit, const std::stop_token& stop = {},
                  const fs::path& input = "/dev/null");

/// The path of a program on the PATH, or an empty one.
fs::path findProgram(std::string_view name);

/// The path of one of our own programs, in libexec/gpu-reduce.
fs::path workerProgram(std::string_view name);

}  // namespace gpu_reduce
