#include "oracles/execution/remote/node.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Threading.h>

#include <csignal>
#include <cstring>
#include <future>
#include <thread>

#include "oracles/execution/pool.h"
#include "oracles/execution/remote/jobs.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce::gpu {
namespace {

using namespace std::chrono_literals;

using Work = std::function<std::string(const std::stop_token&)>;

/// A scheduler ends the processes of a job one by one. If the run was just the first of them, this
/// worker is gone too before it can report that as the run's own doing.
void outwaitPreemption() { std::this_thread::sleep_for(500ms); }

class Node {
 public:
  void work(const std::stop_token& stop);

 private:
  struct Task {
    std::stop_source stop;
    std::future<void> done;
  };

  Work prepare(Job job);
  void report(uint64_t id, const Work& work, const std::stop_token& stop);

  const Channel parent_ = Channel::toParent();
  std::mutex sending_;
  Pool pool_;
  Memory memory_;
  std::map<uint64_t, Task> tasks_;
};

/// Requests must be decoded in the order in which they come.
Work Node::prepare(Job job) {
  const Blob body(std::move(job.body));
  const Environment& variables = job.variables;
  if (job.kind == Job::Kind::Presence)
    return [=, this](const auto& stop) { return wire::encoded(pool_.presence(variables, stop)); };
  if (job.kind == Job::Kind::Program)
    return [=, this](const auto& stop) {
      const Outcome outcome = pool_.execute(wire::decoded<Execution>(body), stop);
      if (outcome.cause == strsignal(SIGTERM) || outcome.cause == strsignal(SIGKILL))
        outwaitPreemption();
      return wire::encoded(outcome);
    };
  const Request request = decodeRequest(body, memory_);
  if (job.kind == Job::Kind::Sanitizer)
    return [=, this](const auto& stop) {
      return wire::encoded(pool_.sanitize(variables, request, stop));
    };
  return [=, this](const auto& stop) {
    const Reply reply = pool_.run(variables, request, stop);
    if (reply.error == kWorkerDied)
      outwaitPreemption();
    return encode(reply);
  };
}

void Node::report(uint64_t id, const Work& work, const std::stop_token& stop) {
  Result result{id};
  try {
    result.body = work(stop);
  } catch (const Cancelled&) {
    return;
  } catch (const std::exception& error) {
    outwaitPreemption();
    result = {id, /*failed=*/true, error.what()};
  }
  const std::lock_guard lock(sending_);
  if (!stop.stop_requested())
    parent_.send(wire::encoded(result));
}

void Node::work(const std::stop_token& stop) {
  const llvm::scope_exit cancelAll([&] {
    for (auto& [id, task] : tasks_)
      task.stop.request_stop();
  });
  // With one slot, the device would idle while messages travel.
  const unsigned slots = std::max(2U, llvm::hardware_concurrency().compute_thread_count());
  parent_.send(wire::encoded(Result{.body = std::to_string(slots)}));

  while (parent_.ready(Seconds(1e9), stop)) {
    std::optional<std::string> message = parent_.receive();
    Job job = message ? wire::decoded<Job>(*message) : Job{Job::Kind::Quit};
    if (job.kind == Job::Kind::Quit)
      return;
    const uint64_t id = job.id;
    if (job.kind != Job::Kind::Cancel) {
      Task& task = tasks_[id];
      task.done = std::async(std::launch::async, &Node::report, this, id, prepare(std::move(job)),
                             task.stop.get_token());
    } else if (const auto task = tasks_.find(id); task != tasks_.end()) {
      task->second.stop.request_stop();
    }
    std::erase_if(tasks_, [](const auto& task) {
      return task.second.done.wait_for(0s) == std::future_status::ready;
    });
  }
}

}  // namespace

void workForCluster(const std::stop_token& stop) {
  fmt::print("{}", kGreeting);
  std::fflush(stdout);
  Node().work(stop);
}

}  // namespace gpu_reduce::gpu
