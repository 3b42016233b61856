#include "cli/launchers.h"

#include <unistd.h>

#include "oracles/execution/remote/cluster.h"
#include "oracles/execution/remote/node.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce::cli {

std::shared_ptr<gpu::Pool> poolFor(const Options& options) {
  if (!options.has("launcher"))
    return std::make_shared<gpu::Pool>();
  return std::make_shared<gpu::Cluster>(options.texts("launcher"),
                                        Words{fs::read_symlink("/proc/self/exe"), "worker"});
}

int worker(const Words& words, const std::stop_token& interrupt) {
  const Options options(words, "worker", {}, Options::Takes::Nothing);
  if (isatty(STDIN_FILENO) != 0 || isatty(STDOUT_FILENO) != 0)
    throw Error("the worker is started by --launcher, and needs streams that are no terminal");
  try {
    gpu::workForCluster(interrupt);
  } catch (const Cancelled&) {
    // Without a word: on the user's terminal it would seem to be about the reduction.
    return kInterrupted;
  }
  return 0;
}

}  // namespace gpu_reduce::cli
