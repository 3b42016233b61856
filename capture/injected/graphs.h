// Holds a CUDA graph before each of its kernels.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "capture/injected/interview.h"

namespace gpu_reduce::capture {

/// The driver runs a graph without a call that could be watched. So while a graph is instantiated,
/// it has a host node before each kernel, which stays in the instance.
class Graphs {
 public:
  /// Called on a thread of its own, while the graph waits.
  using Announce = std::function<void(const LaunchCall&)>;

  Graphs(const Driver& driver, Announce announce)
      : driver_(driver), announce_(std::move(announce)) {}

  void addStops(CUgraph graph);
  /// Leaves the graphs as the application made them.
  void removeStops();

  /// For a node whose parameters change in an instance.
  void update(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& parameters);

 private:
  struct Stop {
    Graphs* owner;
    CUcontext context = nullptr;
    CUgraphNode copy = nullptr;  ///< Of the kernel's node, in a graph that lasts.
  };

  static void CUDA_CB arrive(void* stop);

  const Driver& driver_;
  Announce announce_;
  std::list<Stop> stops_;
  std::map<CUgraphNode, Stop*> byNode_;
  std::vector<CUgraphNode> added_;
};

}  // namespace gpu_reduce::capture
