#include "cli/deadline.h"

#include <condition_variable>

namespace gpu_reduce::cli {

Deadline::Deadline(Clock::time_point start, std::optional<double> seconds,
                   const std::stop_token& interrupt)
    : onInterrupt_(interrupt, [this] { source_.request_stop(); }) {
  if (!seconds)
    return;
  timer_ = std::jthread([this, end = start + Seconds(*seconds)](const std::stop_token& early) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, early, end, [] { return false; });
    source_.request_stop();
  });
}

}  // namespace gpu_reduce::cli
