// The C++ program that launches a kernel on its data, and compares the result with the right one.
#pragma once

#include "oracles/comparison.h"

namespace gpu_reduce::report {

/// The program's exit status, and that of run.sh.
constexpr int kDiffers = 1, kCannotTell = 2;
/// What it prints where it cannot start the driver.
constexpr std::string_view kNoGpu = "there is no GPU";

struct HostFile {
  std::string text;
  std::vector<Source> data;  ///< The buffers that are too long to stand in the text.
};

/// With `source` it includes that file and launches with <<<>>>. Without, it loads the cubin or PTX
/// that its argument names, through the Driver API, and needs no toolkit. It shows the first
/// elements that differ and, if the expected ones are exact, checks all others by their hash.
HostFile writeHostFile(const Case& subject, const Outcome& expected, const Difference& difference,
                       bool isExact, const std::optional<std::string>& source);

}  // namespace gpu_reduce::report
