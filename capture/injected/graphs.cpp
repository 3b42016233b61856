#include "capture/injected/graphs.h"

#include <algorithm>
#include <optional>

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

/// Each after those that it depends on.
std::vector<CUgraphNode> inOrder(const Driver& driver, CUgraph graph) {
  std::vector<CUgraphNode> order;
  std::map<CUgraphNode, size_t> awaited;
  std::multimap<CUgraphNode, CUgraphNode> followers;
  for (CUgraphNode node : nodesOf(driver.cuGraphGetNodes, graph)) {
    const std::vector<CUgraphNode> before = nodesOf(driver.nodeDependencies, node);
    for (CUgraphNode earlier : before)
      followers.emplace(earlier, node);
    awaited[node] = before.size();
    if (before.empty())
      order.push_back(node);
  }
  for (size_t done = 0; done < order.size(); ++done)
    for (auto [edge, end] = followers.equal_range(order[done]); edge != end; ++edge)
      if (--awaited[edge->second] == 0)
        order.push_back(edge->second);
  return order;
}

/// Those that work, in order. Nothing if there are others that would do harm if they ran often.
std::optional<std::vector<CUgraphNode>> stepsOf(const Driver& driver, CUgraph graph) {
  std::vector<CUgraphNode> steps;
  for (CUgraphNode node : inOrder(driver, graph)) {
    CUgraphNodeType type{};
    driver.cuGraphNodeGetType(node, &type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
        type == CU_GRAPH_NODE_TYPE_MEMSET)
      steps.push_back(node);
    else if (type != CU_GRAPH_NODE_TYPE_EMPTY && type != CU_GRAPH_NODE_TYPE_EVENT_RECORD)
      return std::nullopt;
  }
  return steps;
}

bool enable(const Driver& driver, CUgraphExec instance, const std::vector<CUgraphNode>& nodes,
            bool isEnabled) {
  return std::ranges::all_of(nodes, [&](CUgraphNode node) {
    return driver.cuGraphNodeSetEnabled(instance, node, isEnabled ? 1 : 0);
  });
}

std::optional<LaunchCall> callOf(const Driver& driver, CUgraphNode node) {
  CUgraphNodeType type{};
  CUDA_KERNEL_NODE_PARAMS kernel{};
  if (!driver.cuGraphNodeGetType(node, &type) || type != CU_GRAPH_NODE_TYPE_KERNEL ||
      !driver.cuGraphKernelNodeGetParams_v2(node, &kernel))
    return std::nullopt;
  LaunchCall call = shapeOf(kernel);
  for (const CUlaunchAttributeID attribute :
       {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION})
    if (CUlaunchAttributeValue value{};
        driver.cuGraphKernelNodeGetAttribute(node, attribute, &value))
      call.apply(attribute, value);
  call.function = kernel.func ? kernel.func : reinterpret_cast<CUfunction>(kernel.kern);
  call.parameters = kernel.kernelParams;
  call.extra = kernel.extra;
  return call;
}

}  // namespace

bool Graphs::makeTwin(CUgraph graph, Twin& twin) const {
  if (!driver_.cuGraphClone(&twin.graph, graph))
    return false;
  twin.steps = stepsOf(driver_, twin.graph).value_or(std::vector<CUgraphNode>());
  return driver_.cuGraphInstantiateWithFlags(&twin.instance, twin.graph, 0) &&
         twin.steps.size() == twin.disabled.size() &&
         enable(driver_, twin.instance, twin.steps, false);
}

void Graphs::destroy(const Twin& twin) const {
  driver_.cuGraphExecDestroy(twin.instance);
  driver_.cuGraphDestroy(twin.graph);
}

bool Graphs::adopt(CUgraphExec instance, CUgraph graph) {
  const std::optional<std::vector<CUgraphNode>> steps = stepsOf(driver_, graph);
  cuuint64_t flags = 0;
  driver_.cuGraphExecGetFlags(instance, &flags);
  if (!steps || (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0)
    return false;
  Twin& twin = twins_[instance] = {.disabled = *steps};
  if (makeTwin(graph, twin) && enable(driver_, instance, twin.disabled, false))
    return true;
  release(instance);
  return false;
}

void Graphs::forget(CUgraphExec instance) {
  if (const auto entry = twins_.extract(instance))
    destroy(entry.mapped());
}

bool Graphs::release(CUgraphExec instance) {
  const auto entry = twins_.find(instance);
  if (entry == twins_.end())
    return false;
  enable(driver_, instance, entry->second.disabled, true);
  forget(instance);
  return true;
}

void Graphs::update(CUgraphExec instance, CUgraph graph) {
  if (const auto entry = twins_.find(instance); entry != twins_.end()) {
    destroy(entry->second);
    makeTwin(graph, entry->second);
  }
}

void Graphs::update(CUgraphExec instance, CUgraphNode node,
                    const CUDA_KERNEL_NODE_PARAMS& parameters) {
  const auto entry = twins_.find(instance);
  if (entry == twins_.end())
    return;
  const Twin& twin = entry->second;
  if (CUgraphNode own = nullptr;
      !driver_.cuGraphNodeFindInClone(&own, node, twin.graph) ||
      !driver_.cuGraphKernelNodeSetParams_v2(own, &parameters) ||
      !driver_.cuGraphExecKernelNodeSetParams_v2(twin.instance, own, &parameters))
    release(instance);
}

void Graphs::run(CUgraphExec instance, CUstream stream, const Announce& announce) const {
  const auto entry = twins_.find(instance);
  if (entry == twins_.end())
    return;
  const Twin& twin = entry->second;
  for (CUgraphNode step : twin.steps) {
    if (std::optional<LaunchCall> call = callOf(driver_, step)) {
      call->stream = stream;
      announce(*call);
    }
    driver_.cuGraphNodeSetEnabled(twin.instance, step, 1);
    driver_.cuGraphLaunch(twin.instance, stream);
    driver_.cuGraphNodeSetEnabled(twin.instance, step, 0);
  }
}

}  // namespace gpu_reduce::capture
