// Tells the user what is taking so long.
#pragma once

#include <spdlog/spdlog.h>

#include <condition_variable>
#include <thread>

#include "support/process.h"

namespace gpu_reduce {

/// Nothing tells how long the original may take, so its limit is generous.
constexpr Seconds kOriginalsLimit{600};

/// Speaks up once if it lives for 20 s, and the limit is such a one.
class LongWait {
 public:
  LongWait(std::string what, Seconds timeLimit) {
    if (timeLimit < kOriginalsLimit)
      return;
    thread_ = std::jthread([what = std::move(what), timeLimit](const std::stop_token& done) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      if (!std::condition_variable_any().wait_for(lock, done, Seconds(20),
                                                  [&] { return done.stop_requested(); }))
        spdlog::warn("still waiting for '{:.200}'; after {:.0f} s it counts as a hang", what,
                     timeLimit.count());
    });
  }

 private:
  std::jthread thread_;
};

}  // namespace gpu_reduce
