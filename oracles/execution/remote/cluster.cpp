#include "oracles/execution/remote/cluster.h"

#include <llvm/ADT/ScopeExit.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "support/cancellation.h"
#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce::gpu {
namespace {

using namespace std::chrono_literals;

/// On top of a run's own time limit, which the worker keeps.
constexpr Seconds kRemotePatience = 900s;
/// Of a launcher that has worked before.
constexpr unsigned kRestarts = 3;
/// A run that loses so many workers is taken to be the cause.
constexpr unsigned kMostLosses = 5;

Command commandOf(const std::string& launcher, const std::vector<std::string>& worker) {
  std::vector<std::string> words = splitCommandLine(launcher);
  if (words.empty())
    throw Error("--launcher takes a command, such as 'srun --gpus=1' or 'ssh host'");
  if (fs::path(words[0]).filename() == "ssh")  // It hands its words to a shell.
    words.push_back(joinCommandLine(worker));
  else
    words.insert(words.end(), worker.begin(), worker.end());
  return {words};
}

Link::Body bodyOf(const Request& request) {
  return [&](Memory& memory) { return encode(request, memory); };
}

}  // namespace

Cluster::Cluster(const std::vector<std::string>& launchers,
                 const std::vector<std::string>& worker) {
  for (const std::string& line : launchers)
    revive(launchers_.emplace_back(Launcher{line, commandOf(line, worker)}));
}

void Cluster::revive(Launcher& launcher) {
  if (launcher.link && launcher.link->lost()) {
    const bool worked = launcher.link->slots() > 0;
    launcher.link.reset();
    launcher.startsLeft = worked ? kRestarts : launcher.startsLeft;
    launcher.nextStart = Clock::now() + (worked ? 0s : 2s);
    spdlog::warn("'{}' {}{}", launcher.line, worked ? "has lost its worker" : "started no worker",
                 launcher.startsLeft > 0 ? "; starting it again" : "");
  }
  if (!launcher.link && launcher.startsLeft > 0 && Clock::now() >= launcher.nextStart) {
    --launcher.startsLeft;
    launcher.link = std::make_shared<Link>(launcher.command);
  }
}

Cluster::Launcher& Cluster::acquire(std::unique_lock<std::mutex>& lock,
                                    const std::stop_token& stop) {
  const auto isLeft = [](const Launcher& one) { return one.link || one.startsLeft > 0; };
  for (;; released_.wait_for(lock, 10ms)) {
    throwIfStopped(stop);
    std::ranges::for_each(launchers_, revive);
    if (std::ranges::none_of(launchers_, isLeft))
      throw Error(
          "no launcher is left. One must run its command as a single task that gets its standard "
          "streams, and where {} exists; try '{} hostname'",
          fs::read_symlink("/proc/self/exe").native(), launchers_[0].line);

    Launcher* best = nullptr;
    ++turn_;  // Idle workers take turns, since each machine has its own ceiling of CUDA starts.
    for (size_t i = 0; i < launchers_.size(); ++i) {
      Launcher& one = launchers_[(turn_ + i) % launchers_.size()];
      if (one.link && one.busy < one.link->slots() && (!best || one.busy < best->busy))
        best = &one;
    }
    if (best)
      return *best;
  }
}

Blob Cluster::submit(const Job& job, const Link::Body& body, Seconds timeLimit,
                     const std::stop_token& stop) {
  for (unsigned losses = 0; losses < kMostLosses; ++losses) {
    std::unique_lock lock(mutex_);
    Launcher& launcher = acquire(lock, stop);
    const std::shared_ptr<Link> link = launcher.link;
    ++launcher.busy;
    lock.unlock();
    const llvm::scope_exit release([&] {
      const std::lock_guard again(mutex_);
      --launcher.busy;
      released_.notify_one();
    });
    if (std::optional<Result> result =
            link->exchange(job, body, timeLimit + kRemotePatience, stop)) {
      if (result->failed)
        throw Error("behind '{}': {}", launcher.line, result->body);
      return Blob(std::move(result->body));
    }
  }
  throw Error("{} workers in a row were lost over one run; ask for more memory or time",
              kMostLosses);
}

Presence Cluster::presence(const Environment& variables, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!presences_.contains(variables)) {
    lock.unlock();
    auto presence =
        wire::decoded<Presence>(submit({Job::Kind::Presence, 0, variables}, {}, {}, stop));
    presence.absence.insert(0, "behind the launcher, ");
    lock.lock();
    presences_.emplace(variables, presence);
  }
  return presences_.at(variables);
}

Reply Cluster::run(const Environment& variables, const Request& request,
                   const std::stop_token& stop) {
  return decodeReply(
      submit({Job::Kind::Kernel, 0, variables}, bodyOf(request), request.timeLimit, stop), request);
}

Findings Cluster::sanitize(const Environment& variables, const Request& request,
                           const std::stop_token& stop) {
  return wire::decoded<Findings>(
      submit({Job::Kind::Sanitizer, 0, variables}, bodyOf(request), {}, stop));
}

Outcome Cluster::execute(const Execution& execution, const std::stop_token& stop) {
  return wire::decoded<Outcome>(
      submit({.kind = Job::Kind::Program, .body = wire::encoded(execution)}, {},
             execution.timeLimit, stop));
}

}  // namespace gpu_reduce::gpu
