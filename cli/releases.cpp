// gpu-reduce releases: installs releases of NVIDIA's compilers in the user's cache, and lists them.
#include "oracles/toolchain/releases.h"

#include <llvm/ADT/STLExtras.h>
#include <spdlog/spdlog.h>

#include <iostream>

#include "cli/commands.h"
#include "cli/options.h"

namespace gpu_reduce::cli {

int releases(const Words& words, const std::stop_token& interrupt) {
  const Options options(
      words, "releases [RELEASE...] [--accept-licence]",
      {{"accept-licence", nullptr, "accept NVIDIA's licence without being asked"}},
      Options::Takes::Paths);
  std::set<std::string> accepted;
  const auto accepts = [&](const std::string& licence) {
    if (accepted.contains(licence))
      return true;
    fmt::print("{}\n", licence);
    std::string answer = "yes";
    if (!options.has("accept-licence")) {
      fmt::print("Do you accept this licence? [yes/no] ");
      std::fflush(stdout);
      if (!std::getline(std::cin, answer))
        return false;
    }
    return llvm::StringRef(answer).trim().equals_insensitive("yes") &&
           accepted.insert(licence).second;
  };
  for (const std::string release : options.caseFlags().paths) {
    if (llvm::is_contained(installedReleases(), release))
      continue;
    spdlog::info("downloading the compilers of CUDA {} from conda-forge", release);
    if (!installRelease(release, accepts, interrupt))
      throw Error(
          "the licence was not accepted, so CUDA {} is not installed; answer yes, or add "
          "--accept-licence",
          release);
  }
  for (const std::string& release : installedReleases())
    fmt::print("CUDA {0}: nvcc@{0} ptxas@{0}\n", release);
  if (installedReleases().empty())
    spdlog::info("no release is installed; name some, as in: gpu-reduce releases 12.8 13.2");
  return 0;
}

}  // namespace gpu_reduce::cli
