// Knows the launches that have agreed. A benchmark or an autotuner repeats one thousands of times.
#pragma once

#include <bit>
#include <set>

#include "support/hash.h"

namespace gpu_reduce::capture {

/// A call is a launch's code, shape and parameters. Its state is all that, and its memory.
class Repeats {
 public:
  void agreed(Hash state) { agreeing_.insert(state); }

  /// Whether the call may be taken for a repeat without reading its memory. That is so in a run of
  /// repeats that nothing has interrupted, but for ever rarer samples.
  bool continuesRun(Hash call) { return call == run_ && !std::has_single_bit(++length_); }

  bool hasAgreed(Hash call, Hash state) {
    const bool isKnown = agreeing_.contains(state);
    if (!isKnown || call != run_)
      length_ = 0;
    run_ = isKnown ? call : Hash();
    return isKnown;
  }

 private:
  std::set<Hash> agreeing_;
  Hash run_;
  uint64_t length_ = 0;
};

}  // namespace gpu_reduce::capture
