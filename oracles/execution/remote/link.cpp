#include "oracles/execution/remote/link.h"

#include <unistd.h>

#include "support/cancellation.h"

namespace gpu_reduce::gpu {
namespace {

/// A job may wait in the queue for days.
constexpr Seconds kForEver{1e9};
/// For a launcher to give back what it was allocated, which it cannot once it is killed.
constexpr Seconds kTimeToLeave{3};

}  // namespace

Link::Link(const Command& command, Pipe down, Pipe up)
    : launcher_(command, {down.reader.get(), up.writer.get(), STDERR_FILENO}),
      incoming_(up.reader.get()),
      channel_(std::move(up.reader), std::move(down.writer)),
      listener_([this](const std::stop_token& stop) { listen(stop); }) {}

Link::~Link() {
  if (slots_ > 0 && !lost_)
    send({Job::Kind::Quit});
  else
    launcher_.terminate();
  launcher_.ended(kTimeToLeave);
  launcher_.kill();
}

bool Link::awaitGreeting(const std::stop_token& stop) const {
  std::string seen;
  for (char byte = 0; !seen.ends_with(kGreeting); seen += byte)
    if (!channel_.ready(kForEver, stop) || ::read(incoming_, &byte, 1) != 1)
      return false;
  return true;
}

std::optional<Result> Link::receive(const std::stop_token& stop) const {
  std::optional<std::string> message =
      channel_.ready(kForEver, stop) ? channel_.receive() : std::nullopt;
  return message ? std::optional(wire::decoded<Result>(Blob(std::move(*message)))) : std::nullopt;
}

void Link::listen(const std::stop_token& stop) {
  try {
    if (const std::optional<Result> first = awaitGreeting(stop) ? receive(stop) : std::nullopt)
      slots_ = std::stoul(first->body);
    while (std::optional<Result> result = slots_ > 0 ? receive(stop) : std::nullopt) {
      const std::lock_guard lock(mutex_);
      if (const auto place = awaited_.find(result->id); place != awaited_.end())
        place->second = std::move(result);
      changed_.notify_all();
    }
  } catch (const std::exception&) {
    lost_ = true;  // A stream with something else on it is as good as none.
  }
  const std::lock_guard lock(mutex_);
  lost_ = true;
  changed_.notify_all();
}

void Link::send(Job job, const Body& body) {
  const std::lock_guard lock(sending_);
  if (body)
    job.body = body(memory_);
  channel_.send(wire::encoded(job));
}

std::optional<Result> Link::exchange(Job job, const Body& body, Seconds patience,
                                     const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const uint64_t id = job.id = ++lastId_;
  const std::optional<Result>& place = awaited_[id];
  lock.unlock();
  send(std::move(job), body);

  lock.lock();
  const bool settled = changed_.wait_for(lock, stop, patience, [&] { return place || lost_; });
  std::optional<Result> result = std::move(awaited_.extract(id).mapped());
  lock.unlock();
  if (!settled && stop.stop_requested()) {
    send({Job::Kind::Cancel, id});
    throw Cancelled();
  }
  if (!settled)
    lost_ = true;
  return result;
}

}  // namespace gpu_reduce::gpu
