// Runs a program on the host, and keeps what goes into its sites and what comes out.
#pragma once

#include "capture/region/site.h"
#include "oracles/toolchain/compiler.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::capture {

class RegionRecording {
 public:
  /// The executions of one site in one process.
  struct Track {
    size_t site;
    fs::path inputs, outputs;
  };

  /// A site whose recording does not compile is left out. Throws an Error if all are.
  RegionRecording(const RegionSites& sites, std::set<size_t> numbers, Compiler& compiler,
                  const std::stop_token& stop);

  std::vector<Track> tracks;  ///< In the order in which they first ran.

 private:
  TemporaryFolder folder_;
};

}  // namespace gpu_reduce::capture
