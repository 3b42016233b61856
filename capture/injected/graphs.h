// Takes CUDA graphs a node at a time, so that each of their kernels can be held as any launch is.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "capture/injected/interview.h"

namespace gpu_reduce::capture {

/// The driver runs a graph without a call that could be watched. So the nodes of the application's
/// instance are disabled, and just before it is launched, a twin does their work: once for each
/// node, with only that one enabled.
class Graphs {
 public:
  using Announce = std::function<void(const LaunchCall&)>;

  explicit Graphs(const Driver& driver) : driver_(driver) {}

  /// False if the graph has nodes that cannot be disabled. It then runs unseen.
  bool adopt(CUgraphExec instance, CUgraph graph);
  void forget(CUgraphExec instance);
  /// Lets the instance do its own work again, unseen. Its graph must still exist. Says whether it
  /// had a twin.
  bool release(CUgraphExec instance);

  /// For an instance that has taken on the parameters of another graph, or new ones for a kernel.
  void update(CUgraphExec instance, CUgraph graph);
  void update(CUgraphExec instance, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& parameters);

  void run(CUgraphExec instance, CUstream stream, const Announce& announce) const;

 private:
  struct Twin {
    CUgraph graph = nullptr;
    CUgraphExec instance = nullptr;
    std::vector<CUgraphNode> steps;     ///< In an order that keeps their dependencies.
    std::vector<CUgraphNode> disabled;  ///< Their like in the application's graph.
  };

  bool makeTwin(CUgraph graph, Twin& twin) const;
  void destroy(const Twin& twin) const;

  const Driver& driver_;
  std::map<CUgraphExec, Twin> twins_;
};

}  // namespace gpu_reduce::capture
