// Stops work at the interrupt, or when the time is up.
#pragma once

#include <functional>
#include <optional>
#include <thread>

#include "support/process.h"

namespace gpu_reduce::cli {

class Deadline {
 public:
  Deadline(Clock::time_point start, std::optional<double> seconds,
           const std::stop_token& interrupt);

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> onInterrupt_;
  std::jthread timer_;
};

}  // namespace gpu_reduce::cli
