// Writes each distinct event at once, since the program may not survive what it reports.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <set>
#include <tuple>

#include "oracles/validity/offload/device/events.h"

namespace gpu_reduce::offload {

class Log {
 public:
  Log() {
    if (const char* path = std::getenv(kEventFile))
      file_ = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  }

  bool has(const Event& event) const { return seen_.contains(keyOf(event)); }

  void add(const Event& event) {
    if (seen_.insert(keyOf(event)).second && write(file_, &event, sizeof event) < 0)
      std::abort();
  }

 private:
  using Key = std::tuple<Site, Event::Kind, int32_t>;
  static Key keyOf(const Event& event) { return {event.site, event.kind, event.loop}; }

  int file_ = -1;
  std::set<Key> seen_;
};

}  // namespace gpu_reduce::offload
