// What this machine has: its GPUs, its system, and the compilers in its folders.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "support/files.h"

namespace gpu_reduce::report {

struct GpuModel {
  std::string name, driver;
};

/// As nvidia-smi lists them. None without that.
std::vector<GpuModel> listGpus(const std::stop_token& stop);

/// What the machine says of itself. Any may be empty.
struct Machine {
  std::string gpu, driver, toolkit, system;
};

Machine describeMachine(const std::stop_token& stop);

/// The compilers in a folder that are called like this one, but for a version.
std::vector<fs::path> namesakesIn(const fs::path& folder, const std::string& program);
/// The same for all folders of the PATH, with each file once.
std::vector<fs::path> namesakesOnPath(const std::string& program);

}  // namespace gpu_reduce::report
