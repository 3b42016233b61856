// Announces a launch to gpu-reduce, and answers its questions.
#pragma once

#include <functional>

#include "capture/injected/connection.h"
#include "capture/injected/images.h"
#include "capture/protocol.h"

namespace gpu_reduce::capture {

/// The arguments of any of the driver's ways to launch.
struct LaunchCall {
  Announcement announcement;
  CUfunction function = nullptr;
  CUstream stream = nullptr;
  void** parameters = nullptr;
  void** extra = nullptr;
  std::function<std::string()> tensorMaps;  ///< See Question::Kind::TensorMaps.

  void apply(CUlaunchAttributeID attribute, const CUlaunchAttributeValue& value) {
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value.cooperative != 0)
      announcement.kind = Announcement::Kind::Cooperative;
    if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value.clusterDim.x != 0)
      announcement.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
};

/// The driver's structures all name these fields alike.
template <typename Shape>
LaunchCall shapeOf(const Shape& shape, Announcement::Kind kind = Announcement::Kind::Plain) {
  LaunchCall call{.announcement = {kind,
                                   {shape.gridDimX, shape.gridDimY, shape.gridDimZ},
                                   {shape.blockDimX, shape.blockDimY, shape.blockDimZ},
                                   shape.sharedMemBytes}};
  if constexpr (requires { shape.hStream; })
    call.stream = shape.hStream;
  return call;
}

/// Returns when the launch may go ahead.
void interview(const Connection& connection, const Driver& driver, const Images::Image* image,
               const LaunchCall& call, std::string_view kernel);

}  // namespace gpu_reduce::capture
