// Releases of NVIDIA's compilers that the user has had installed in the cache. Each is on our PATH
// as `ptxas@12.8` and `nvcc@12.8`.
#pragma once

#include <functional>
#include <stop_token>

#include "support/command_line.h"

namespace gpu_reduce {

/// How a shell spells the folder of those commands.
constexpr std::string_view kReleasesInShell = "${XDG_CACHE_HOME:-$HOME/.cache}/gpu-reduce/cuda/bin";

/// Before any thread starts.
void addReleasesToPath();

/// The oldest first.
Words installedReleases();

/// Downloads it from conda-forge with micromamba, and keeps it if `accepts` says yes to the text of
/// its licence. Throws an Error that says what went wrong.
bool installRelease(const std::string& release,
                    const std::function<bool(const std::string&)>& accepts,
                    const std::stop_token& stop);

}  // namespace gpu_reduce
