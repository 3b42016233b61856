#include "capture/injected/graphs.h"

#include <thread>

namespace gpu_reduce::capture {
namespace {

template <typename List, typename Handle>
std::vector<CUgraphNode> nodesOf(const List& list, Handle handle) {
  size_t count = 0;
  list(handle, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0)
    list(handle, nodes.data(), &count);
  return nodes;
}

}  // namespace

void Graphs::addStops(CUgraph graph) {
  for (CUgraphNode node : nodesOf(driver_.cuGraphGetNodes, graph)) {
    CUgraphNodeType type{};
    driver_.cuGraphNodeGetType(node, &type);
    if (CUgraph child = nullptr;
        type == CU_GRAPH_NODE_TYPE_GRAPH && driver_.cuGraphChildGraphNodeGetGraph(node, &child))
      addStops(child);
    CUDA_KERNEL_NODE_PARAMS parameters{};
    if (type != CU_GRAPH_NODE_TYPE_KERNEL ||
        !driver_.cuGraphKernelNodeGetParams_v2(node, &parameters))
      continue;

    Stop& stop = stops_.emplace_back(Stop{this});
    byNode_[node] = &stop;
    CUgraph lasting = nullptr;
    driver_.cuCtxGetCurrent(&stop.context);
    driver_.cuGraphCreate(&lasting, 0);
    const std::vector<CUgraphNode> before = nodesOf(driver_.nodeDependencies, node);
    const CUDA_HOST_NODE_PARAMS call{arrive, &stop};
    CUgraphNode host = nullptr;
    if (driver_.cuGraphAddKernelNode_v2(&stop.copy, lasting, nullptr, 0, &parameters) &&
        driver_.cuGraphKernelNodeCopyAttributes(stop.copy, node) &&
        driver_.cuGraphAddHostNode(&host, graph, before.data(), before.size(), &call)) {
      added_.push_back(host);
      driver_.addDependencies(graph, &host, &node, 1);
    }
  }
}

void Graphs::removeStops() {
  for (CUgraphNode node : added_)
    driver_.cuGraphDestroyNode(node);
  added_.clear();
}

void Graphs::update(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& parameters) {
  if (const auto stop = byNode_.find(node); stop != byNode_.end())
    driver_.cuGraphKernelNodeSetParams_v2(stop->second->copy, &parameters);
}

/// The driver forbids its calls on the thread that runs a host node.
void CUDA_CB Graphs::arrive(void* stop) {
  std::thread([&at = *static_cast<const Stop*>(stop)] {
    const Driver& driver = at.owner->driver_;
    CUDA_KERNEL_NODE_PARAMS node{};
    driver.cuCtxSetCurrent(at.context);
    if (!driver.cuGraphKernelNodeGetParams_v2(at.copy, &node))
      return;
    LaunchCall call = shapeOf(node);
    for (const CUlaunchAttributeID attribute :
         {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION})
      if (CUlaunchAttributeValue value{};
          driver.cuGraphKernelNodeGetAttribute(at.copy, attribute, &value))
        call.apply(attribute, value);
    call.function = node.func ? node.func : reinterpret_cast<CUfunction>(node.kern);
    call.parameters = node.kernelParams;
    call.extra = node.extra;
    driver.cuStreamCreate(&call.stream, CU_STREAM_NON_BLOCKING);
    at.owner->announce_(call);
    driver.cuStreamDestroy_v2(call.stream);
  }).join();
}

}  // namespace gpu_reduce::capture
