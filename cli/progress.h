// Shows a reduction at work: a live line on a terminal, and plain lines anywhere else.
#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "cli/json.h"

namespace gpu_reduce::cli {

/// Thread-safe.
class Progress {
 public:
  /// Unless `live`, it logs plain lines on a terminal too. Unless `logs`, it logs none.
  Progress(Clock::time_point start, std::string_view unit, const Size& original, bool live = true,
           bool logs = true);
  ~Progress();

  void testing(std::string_view pass);
  void won(std::string_view pass);
  void improved(const Size& size, std::string_view pass);

  Achievement achievement() const;

 private:
  std::string line() const;
  void redraw() const;

  const Clock::time_point start_;
  const bool logs_;  ///< Whether to write the plain lines.
  mutable std::mutex mutex_;
  Achievement achievement_;
  std::string_view pass_ = "original";
  std::jthread painter_;  ///< Runs only on a terminal.
};

}  // namespace gpu_reduce::cli
