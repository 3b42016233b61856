// The library's way in: the driver calls InitializeInjection, and from then on CUPTI reports the
// calls that load code and launch kernels.
#include <cupti.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <mutex>
#include <span>
#include <utility>

#include "capture/injected/graphs.h"
#include "capture/injected/interview.h"

namespace gpu_reduce::capture {
namespace {

struct Recorder {
  std::string socket;
  Driver driver;
  std::recursive_mutex mutex;  ///< For what follows.
  Images images;
  std::array<uint64_t, 3> limits{};
  std::map<EncodedTensorMap::Shape, TensorMap> tensorMaps;
  Graphs graphs{driver};

  void announce(LaunchCall call, const Images::Image* image, const char* name) {
    call.announcement.limits = limits;
    call.tensorMaps = [this] {
      const std::lock_guard lock(mutex);
      std::string all;
      for (const auto& [shape, map] : tensorMaps)
        all += pack(EncodedTensorMap{shape, map});
      return all;
    };
    interview(Connection(socket), driver, image, call, name ? name : "");
  }

  void announceNode(const LaunchCall& call) {
    const char* name = nullptr;
    if (driver.functionName(&name, call.function) || driver.kernelName(&name, call.function))
      announce(call, find(call.function), name);
  }

  void remark(std::string_view text) const {
    Connection(socket).send(pack(Announcement{Announcement::Kind::Remark}, text));
  }

  const Images::Image* find(CUfunction function) {
    const std::lock_guard lock(mutex);
    return images.find(driver, function);
  }
};

template <typename Parameters>
const Parameters& parametersOf(const CUpti_CallbackData& data) {
  return *static_cast<const Parameters*>(data.functionParams);
}

template <typename Parameters, auto Handle, auto Code>
void loaded(Recorder& recorder, const CUpti_CallbackData& data) {
  const auto& call = parametersOf<Parameters>(data);
  recorder.images.add(*(call.*Handle), call.*Code);
}

template <typename Parameters, auto Handle, auto Path>
void loadedFile(Recorder& recorder, const CUpti_CallbackData& data) {
  const auto& call = parametersOf<Parameters>(data);
  std::ifstream file(call.*Path, std::ios::binary);
  const std::string code(std::istreambuf_iterator<char>(file), {});
  recorder.images.add(*(call.*Handle), code.c_str());
}

/// The handle is the only parameter.
void unloaded(Recorder& recorder, const CUpti_CallbackData& data) {
  recorder.images.remove(parametersOf<const void*>(data));
}

CUstream streamOf(CUstream given, const CUpti_CallbackData& data) {
  return !given && std::string_view(data.functionName).ends_with("_ptsz") ? CU_STREAM_PER_THREAD
                                                                          : given;
}

LaunchCall callOf(const CUlaunchConfig& config) {
  LaunchCall call = shapeOf(config);
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs))
    call.apply(attribute.id, attribute.value);
  return call;
}

template <typename Parameters>
void launching(Recorder& recorder, const CUpti_CallbackData& data) {
  const auto& given = parametersOf<Parameters>(data);
  LaunchCall call;
  if constexpr (requires { given.config; })
    call = callOf(*given.config);
  else if constexpr (requires { given.extra; })
    call = shapeOf(given);
  else
    call = shapeOf(given, Announcement::Kind::Cooperative);
  if constexpr (requires { given.extra; })
    call.extra = given.extra;
  call.function = given.f;
  call.parameters = given.kernelParams;
  call.stream = streamOf(call.stream, data);
  // Such a launch only adds a node to a graph.
  if (CUstreamCaptureStatus status{}; !recorder.driver.cuStreamIsCapturing(call.stream, &status) ||
                                      status == CU_STREAM_CAPTURE_STATUS_NONE)
    recorder.announce(call, recorder.find(call.function), data.symbolName);
}

void limitSet(Recorder& recorder, const CUpti_CallbackData& data) {
  if (const auto& call = parametersOf<cuCtxSetLimit_params>(data);
      call.limit < recorder.limits.size())
    recorder.limits.at(call.limit) = call.value;
}

void tensorMapEncoded(Recorder& recorder, const CUpti_CallbackData& data) {
  const auto& call = parametersOf<cuTensorMapEncodeTiled_params>(data);
  TensorMap map{.type = call.tensorDataType,
                .rank = call.tensorRank,
                .interleave = call.interleave,
                .swizzle = call.swizzle,
                .promotion = call.l2Promotion,
                .fillsWithNan = call.oobFill};
  for (uint32_t axis = 0; axis < std::min(map.rank, TensorMap::kMostDimensions); ++axis) {
    map.dimensions[axis] = call.globalDim[axis];
    map.strides[axis] = axis + 1 < map.rank ? call.globalStrides[axis] : 0;
    map.box[axis] = call.boxDim[axis];
    map.elementStrides[axis] = call.elementStrides[axis];
  }
  if (map.type < std::size(kTensorElements) && map.swizzle < std::size(kSwizzles))
    recorder.tensorMaps[EncodedTensorMap::shapeOf(call.tensorMap)] = map;
}

/// Each such call starts with these parameters.
void instantiated(Recorder& recorder, const CUpti_CallbackData& data) {
  const auto& call = parametersOf<cuGraphInstantiateWithFlags_params>(data);
  if (!recorder.graphs.adopt(*call.phGraphExec, call.hGraph))
    recorder.remark(
        "a CUDA graph has nodes other than kernels and copies, so its launches are not seen");
}

void graphUpdated(Recorder& recorder, const CUpti_CallbackData& data) {
  const auto& call = parametersOf<cuGraphExecUpdate_v2_params>(data);
  recorder.graphs.update(call.hGraphExec, call.hGraph);
}

void kernelNodeUpdated(Recorder& recorder, const CUpti_CallbackData& data) {
  const auto& call = parametersOf<cuGraphExecKernelNodeSetParams_v2_params>(data);
  recorder.graphs.update(call.hGraphExec, call.hNode, *call.nodeParams);
}

/// The instance is the first parameter, here and in the next.
void otherNodeChanging(Recorder& recorder, const CUpti_CallbackData& data) {
  const std::lock_guard lock(recorder.mutex);
  if (recorder.graphs.release(parametersOf<CUgraphExec>(data)))
    recorder.remark(
        "a node of a CUDA graph has been changed, so its further launches are not seen");
}

void instanceDestroyed(Recorder& recorder, const CUpti_CallbackData& data) {
  recorder.graphs.forget(parametersOf<CUgraphExec>(data));
}

void launchingGraph(Recorder& recorder, const CUpti_CallbackData& data) {
  const auto& call = parametersOf<cuGraphLaunch_ptsz_params>(data);
  const std::lock_guard lock(recorder.mutex);
  recorder.graphs.run(call.hGraphExec, streamOf(call.hStream, data),
                      [&](const LaunchCall& node) { recorder.announceNode(node); });
}

struct Hook {
  CUpti_CallbackId function;
  enum class When : uint8_t { Before, OnSuccess } when;
  void (*run)(Recorder&, const CUpti_CallbackData&);
};

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define LOAD(name, hook, handle, code) \
  {CUPTI_DRIVER_TRACE_CBID_##name, Hook::When::OnSuccess, \
   hook<name##_params, &name##_params::handle, &name##_params::code>}
#define AFTER(name, hook) {CUPTI_DRIVER_TRACE_CBID_##name, Hook::When::OnSuccess, hook}
#define BEFORE(name, hook) {CUPTI_DRIVER_TRACE_CBID_##name, Hook::When::Before, hook}
#define LAUNCH(name) BEFORE(name, launching<name##_params>)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

constexpr Hook kHooks[] = {
    LOAD(cuModuleLoad, loadedFile, module, fname),
    LOAD(cuModuleLoadData, loaded, module, image),
    LOAD(cuModuleLoadDataEx, loaded, module, image),
    LOAD(cuModuleLoadFatBinary, loaded, module, fatCubin),
    LOAD(cuLibraryLoadData, loaded, library, code),
    LOAD(cuLibraryLoadFromFile, loadedFile, library, fileName),
    AFTER(cuModuleUnload, unloaded),
    AFTER(cuLibraryUnload, unloaded),
    AFTER(cuCtxSetLimit, limitSet),
    AFTER(cuTensorMapEncodeTiled, tensorMapEncoded),
    AFTER(cuGraphInstantiate_v2, instantiated),
    AFTER(cuGraphInstantiateWithFlags, instantiated),
    AFTER(cuGraphInstantiateWithParams, instantiated),
    AFTER(cuGraphInstantiateWithParams_ptsz, instantiated),
    AFTER(cuGraphExecUpdate_v2, graphUpdated),
    AFTER(cuGraphExecKernelNodeSetParams_v2, kernelNodeUpdated),
    AFTER(cuGraphExecDestroy, instanceDestroyed),
    BEFORE(cuGraphExecMemcpyNodeSetParams, otherNodeChanging),
    BEFORE(cuGraphExecMemsetNodeSetParams, otherNodeChanging),
    BEFORE(cuGraphExecNodeSetParams, otherNodeChanging),
    BEFORE(cuGraphNodeSetEnabled, otherNodeChanging),
    BEFORE(cuGraphLaunch, launchingGraph),
    BEFORE(cuGraphLaunch_ptsz, launchingGraph),
    LAUNCH(cuLaunchKernel),
    LAUNCH(cuLaunchKernel_ptsz),
    LAUNCH(cuLaunchKernelEx),
    LAUNCH(cuLaunchKernelEx_ptsz),
    LAUNCH(cuLaunchCooperativeKernel),
    LAUNCH(cuLaunchCooperativeKernel_ptsz),
};

void CUPTIAPI onCall(void* state, CUpti_CallbackDomain, CUpti_CallbackId function,
                     const void* details) {
  Recorder& recorder = *static_cast<Recorder*>(state);
  const auto& data = *static_cast<const CUpti_CallbackData*>(details);
  const Hook* hook = std::ranges::find(kHooks, function, &Hook::function);
  // The calls that a hook makes are reported too.
  thread_local bool isInHook = false;
  if (hook == std::end(kHooks) || std::exchange(isInHook, true))
    return;
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (hook->when == Hook::When::Before)
      hook->run(recorder, data);
  } else if (hook->when == Hook::When::OnSuccess &&
             *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS) {
    const std::lock_guard lock(recorder.mutex);
    hook->run(recorder, data);
  }
  isInHook = false;
}

/// Two copies of CUPTI in one process do not work, so the application's own comes first.
void* openCupti() {
  for (const int mode : {RTLD_LAZY | RTLD_NOLOAD, RTLD_LAZY})
    for (const char* name : {"libcupti.so.13", "libcupti.so.12", "libcupti.so"})
      if (void* library = dlopen(name, mode))
        return library;
  const char* path = std::getenv(kCuptiVariable);
  return path ? dlopen(path, RTLD_LAZY) : nullptr;
}

void remarkOnOldDriver(const Recorder& recorder) {
  const Driver& driver = recorder.driver;
  for (const auto& [exists, cost] :
       {std::pair(driver.functionName.exists(),
                  "12.3, so the launches of CUDA graphs are not seen"),
        {driver.functionParameter.exists(), "12.4, so only kernels with PTX can be recorded"},
        {driver.cuKernelGetLibrary.exists(),
         "12.5, so kernels that are launched by a CUkernel cannot be recorded"}})
    if (!exists)
      recorder.remark(std::string("the driver is older than CUDA ") + cost);
}

/// Returns what went wrong, if anything did.
std::string_view subscribe(Recorder& recorder) {
  void* cupti = openCupti();
  if (!cupti)
    return "libcupti was not found; add its folder to LD_LIBRARY_PATH. It comes with the CUDA "
           "toolkit, and in the Python package nvidia-cuda-cupti";
  const EntryPoint<decltype(cuptiSubscribe)> subscribe(cupti, "cuptiSubscribe");
  const EntryPoint<decltype(cuptiEnableCallback)> enable(cupti, "cuptiEnableCallback");
  CUpti_SubscriberHandle subscriber = nullptr;
  if (!subscribe(&subscriber, onCall, &recorder))
    return "CUPTI refuses to watch the application; run it without a profiler or a debugger, and "
           "with a libcupti that fits the driver";
  for (const Hook& hook : kHooks)
    enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, hook.function);
  return {};
}

}  // namespace
}  // namespace gpu_reduce::capture

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
extern "C" int InitializeInjection() {
  using namespace gpu_reduce::capture;
  const char* socket = std::getenv(kSocketVariable);
  if (!socket)
    return 1;
  // It is never freed: the driver is still called while static objects are destroyed.
  auto* recorder = new Recorder{socket};
  if (const std::string_view failure = subscribe(*recorder); !failure.empty())
    Connection(socket).send(pack(Announcement{Announcement::Kind::Failure}, failure));
  else
    remarkOnOldDriver(*recorder);
  return 1;
}
