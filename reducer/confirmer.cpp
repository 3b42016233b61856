#include "reducer/confirmer.h"

#include <utility>

#include "support/cancellation.h"

namespace gpu_reduce {

Confirmer::Confirmer(Oracle& oracle, Listener onConfirmed)
    : oracle_(oracle),
      onConfirmed_(std::move(onConfirmed)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Confirmer::offer(Candidate candidate) {
  const std::lock_guard lock(mutex_);
  if (setback_.stop_requested())
    return;
  if (running_ && isFarSmaller(candidate, running_->candidate))
    running_->stale.request_stop();
  waiting_ = {std::move(candidate)};
  changed_.notify_all();
}

void Confirmer::wait(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return !running_ && !waiting_; });
}

std::stop_token Confirmer::setback() const {
  const std::lock_guard lock(mutex_);
  return setback_.get_token();
}

std::optional<Case> Confirmer::takeRefuted() {
  const std::lock_guard lock(mutex_);
  if (error_)
    std::rethrow_exception(error_);
  if (refuted_)
    setback_ = {};
  return std::exchange(refuted_, std::nullopt);
}

void Confirmer::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return waiting_.has_value(); }) &&
         !stop.stop_requested()) {
    Task& task = *(running_ = std::exchange(waiting_, std::nullopt));
    lock.unlock();
    bool refuted = false;
    std::exception_ptr error;
    try {
      refuted = refutes(task, stop);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (refuted || error) {
      refuted_ = task.candidate.result;
      error_ = error;
      waiting_.reset();
      setback_.request_stop();
    }
    running_.reset();
    changed_.notify_all();
  }
}

bool Confirmer::refutes(Task& task, const std::stop_token& stop) try {
  const std::stop_callback onStop(stop, [&] { task.stale.request_stop(); });
  if (!oracle_.confirm(task.candidate.result, task.stale.get_token()))
    return true;
  onConfirmed_(task.candidate);
  return false;
} catch (const Cancelled&) {
  return false;
}

}  // namespace gpu_reduce
