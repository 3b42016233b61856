#include "support/janitor.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "support/descriptor.h"
#include "support/files.h"
#include "support/process_table.h"

namespace gpu_reduce {
namespace {

using namespace std::chrono_literals;

/// The variable finds a child at any moment of its start, and a daemon that has left its group.
/// Returns whether there was any.
bool signalProcessesOf(const std::string& run, int signal) {
  const std::vector<pid_t> processes = processesWith(kRunVariable, run);
  for (const pid_t process : processes) {
    kill(-process, signal);  // If it leads a group, that may hold some without the variable.
    kill(process, signal);
  }
  return !processes.empty();
}

void endProcessesOf(const std::string& run) {
  // A launcher gives back its allocation only if it is asked to end.
  constexpr int kPoliteRounds = 20, kRounds = 500;
  signalProcessesOf(run, SIGTERM);
  for (int round = 0; round < kRounds; ++round) {
    if (!signalProcessesOf(run, round < kPoliteRounds ? 0 : SIGKILL))
      return;
    std::this_thread::sleep_for(10ms);
  }
}

void removeFoldersOf(const std::string& run) {
  std::error_code ignored;
  for (const fs::path& folder : fs::directory_iterator(fs::temp_directory_path(ignored), ignored))
    if (folder.filename().native().starts_with(fmt::format("gpu-reduce-{}-", run)) &&
        !fs::exists(folder / kKeptMark, ignored))
      fs::remove_all(folder, ignored);
}

[[noreturn]] void watch(int lifeline, const std::string& run) {
  // What kills the run, by its group or by its name, must miss this process.
  setsid();
  prctl(PR_SET_NAME, "reduce-janitor");
  std::signal(SIGTERM, SIG_IGN);
  dup2(lifeline, STDIN_FILENO);
  closeFrom(STDOUT_FILENO);
  if (char dismissal = 0; read(STDIN_FILENO, &dismissal, 1) == 0) {
    endProcessesOf(run);
    removeFoldersOf(run);
  }
  _exit(0);
}

}  // namespace

Janitor::Janitor() {
  std::random_device random;
  const std::string run = fmt::format("{:08x}{:08x}", random(), random());
  pid_ = fork();
  if (pid_ == 0)
    watch(lifeline_.reader.get(), run);
  setenv(kRunVariable, run.c_str(), /*replace=*/1);
}

Janitor::~Janitor() {
  if (pid_ > 0 && write(lifeline_.writer.get(), "", 1) == 1)
    waitpid(pid_, nullptr, 0);
}

}  // namespace gpu_reduce
