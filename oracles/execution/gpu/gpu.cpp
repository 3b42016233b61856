#include "oracles/execution/gpu/gpu.h"

#include "support/cancellation.h"
#include "support/error.h"
#include "support/wire.h"

namespace gpu_reduce::gpu {
namespace {

using namespace std::chrono_literals;

/// For what the worker does besides waiting for the kernel: starting, compiling PTX, copying.
constexpr Seconds kPatience = 600s;
/// A machine starts only about five CUDA processes a second, so more would not help.
constexpr unsigned kMostWorkers = 3;

}  // namespace

Command workerCommand(const std::map<std::string, std::string>& environment) {
  Command command{.words = {workerProgram("gpu-reduce-gpu")}, .environment = environment};
  command.environment.emplace("CUDA_DEVICE_MAX_CONNECTIONS", "1");
  command.environment.emplace("CUDA_CACHE_DISABLE", "1");
  return command;
}

Gpu::Gpu(Command worker) : command_(std::move(worker)) { workers_.emplace_back(command_); }

Gpu::~Gpu() {
  for (Worker& worker : workers_)
    worker.process.child().kill();  // All at once, as each takes a while to go.
}

std::unique_lock<std::timed_mutex> Gpu::acquire(const std::stop_token& stop) {
  std::unique_lock lock(mutex_, std::defer_lock);
  do
    throwIfStopped(stop);
  while (!lock.try_lock_for(10ms));
  return lock;
}

const Presence& Gpu::greeting(Worker& worker, const std::stop_token& stop) {
  if (!worker.greeting) {
    const Channel& channel = worker.process.channel();
    const std::optional<std::string> message =
        channel.ready(kPatience, stop) ? channel.receive() : std::nullopt;
    worker.greeting = message ? wire::decoded<Presence>(*message)
                              : Presence{.absence = "its worker did not start"};
  }
  return *worker.greeting;
}

Presence Gpu::presence(const std::stop_token& stop) {
  const auto lock = acquire(stop);
  if (!presence_)
    presence_ = greeting(workers_.front(), stop);
  return *presence_;
}

void Gpu::replaceWorker() {
  workers_.pop_front();
  // One fault says little. Once they recur, spares hide the time that CUDA takes to start.
  ++replacements_;
  while (workers_.size() < std::min(replacements_, kMostWorkers))
    workers_.emplace_back(command_);
}

Reply Gpu::run(const Request& request, const std::stop_token& stop) {
  if (const Presence gpu = presence(stop); !gpu)
    throw Error("there is no GPU: {}", gpu.absence);
  const auto lock = acquire(stop);
  // A kernel that crashes the driver does so again, but a worker may also have been killed.
  Reply reply = runOnce(request, stop);
  // Each process has its own things at other addresses.
  for (unsigned tries = 0; tries < kMostWorkers && reply.status == Reply::Status::Displaced;
       ++tries)
    reply = runOnce(request, stop);
  return reply.error == kWorkerDied ? runOnce(request, stop) : reply;
}

Reply Gpu::runOnce(const Request& request, const std::stop_token& stop) {
  Worker& worker = workers_.front();
  if (const Presence& gpu = greeting(worker, stop); !gpu)
    throw Error("the GPU has stopped working: {}", gpu.absence);

  // A cancelled test waits for its kernel rather than cost the next one a new worker, unless the
  // kernel takes longer than that would.
  const Channel& channel = worker.process.channel();
  std::optional<std::string> message;
  try {
    if (channel.send(encode(request, worker.memory)) &&
        (channel.ready(400ms) || channel.ready(request.timeLimit + kPatience, stop)))
      message = channel.receive();
  } catch (const Cancelled&) {
    replaceWorker();
    throw;
  }
  Reply reply = message ? decodeReply(Blob(std::move(*message)), request)
                        : Reply{Reply::Status::Faulted, kWorkerDied};
  if (endsWorker(request, reply))
    replaceWorker();
  return reply;
}

}  // namespace gpu_reduce::gpu
