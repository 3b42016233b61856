#include <gmock/gmock.h>

#include "oracles/execution/gpu/driver.h"
#include "oracles/execution/gpu/protocol.h"
#include "oracles/execution/gpu/sanitizer.h"
#include "support/error.h"

#if __has_include("/usr/local/cuda/include/cuda.h")
#include "/usr/local/cuda/include/cuda.h"
#endif

namespace gpu_reduce::gpu {
namespace {

#ifdef CUDA_VERSION
template <typename Result, typename... Parameters>
std::vector<std::pair<size_t, bool>> shapeOf(Result (* /*function*/)(Parameters...)) {
  return {{sizeof(Result), false}, {sizeof(Parameters), std::is_pointer_v<Parameters>}...};
}
#endif

TEST(Driver, IsDeclaredAsInCudaH) {
#ifdef CUDA_VERSION
#define COMPARE(name, ...) \
  EXPECT_EQ(shapeOf(decltype(cuda::Driver::name){}), shapeOf(decltype(&::name){})) << #name;
  GPU_REDUCE_DRIVER_API(COMPARE)
  GPU_REDUCE_HOPPER_API(COMPARE)
  EXPECT_EQ(sizeof(cuda::LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(cuda::LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(offsetof(cuda::LaunchConfiguration, attributeCount),
            offsetof(CUlaunchConfig, numAttrs));
  EXPECT_EQ(cuda::LaunchAttribute::kCluster, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  EXPECT_EQ(cuda::LaunchAttribute::kCooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  EXPECT_EQ(cuda::kAllowsLargeClusters, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  EXPECT_EQ(cuda::kNotReady, CUDA_ERROR_NOT_READY);
  EXPECT_EQ(cuda::kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_EQ(cuda::kLargestSharedMemory, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  EXPECT_EQ(cuda::kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(cuda::kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(cuda::kDynamicSharedLimit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_EQ(cuda::kStackLimit, CU_LIMIT_STACK_SIZE);
  EXPECT_EQ(cuda::kPrintLimit, CU_LIMIT_PRINTF_FIFO_SIZE);
  EXPECT_EQ(cuda::kHeapLimit, CU_LIMIT_MALLOC_HEAP_SIZE);
  EXPECT_EQ(sizeof(cuda::AllocationProperties), sizeof(CUmemAllocationProp));
  EXPECT_EQ(sizeof(cuda::AccessDescription), sizeof(CUmemAccessDesc));
  EXPECT_EQ(cuda::kErrorLog, CU_JIT_ERROR_LOG_BUFFER);
  EXPECT_EQ(cuda::kErrorLogSize, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
#else
  GTEST_SKIP() << "needs the CUDA toolkit's cuda.h";
#endif
}

TEST(Protocol, SendsALargeBufferOnce) {
  const Request request{
      Blob("image"),
      {"k", {2, 3, 4}, {5}, 6, {Argument::buffer(Blob(std::string(2 << 20, 'x')), Element::U32)}}};
  Memory sender, receiver;
  for (const bool first : {true, false}) {
    const Blob message(encode(request, sender));
    EXPECT_EQ(message.size() > 2 << 20, first);
    EXPECT_EQ(decodeRequest(message, receiver).launch.hash(), request.launch.hash());
  }
}

TEST(Protocol, SendsClustersAndTensorMaps) {
  Request request{.launch = {.grid = {4},
                             .arguments = {{.bytes = Blob::zeros(TensorMap::kSize),
                                            .pointers = {{0, 1}},
                                            .tensorMaps = {{.rank = 1}}},
                                           Argument::buffer(Blob::zeros(16))},
                             .cluster = {2}}};
  Memory sender, receiver;
  const Launch launch = decodeRequest(Blob(encode(request, sender)), receiver).launch;
  EXPECT_EQ(launch.cluster, Dim3{2});
  EXPECT_EQ(launch.arguments[0].tensorMaps, request.launch.arguments[0].tensorMaps);
}

TEST(Protocol, ReturnsChangedPagesAndRefusesAShortMessage) {
  const Request request{
      .launch = {.arguments = {Argument::buffer(Blob::zeros(4099), Element::U8)}}};
  Reply reply{.buffers = {Overlay(Blob::zeros(4099))}, .addresses = {512}, .output = "hi"};
  reply.buffers[0].setPages(1, "abc");
  const Blob message(encode(reply));
  EXPECT_EQ(decodeReply(message, request).buffers, reply.buffers);
  for (size_t size = 0; size < message.size(); ++size)
    EXPECT_THROW(decodeReply(message.slice(0, size), request), Error);
}

TEST(Protocol, RefusesATimeThatCouldNotBeSentOn) {
  EXPECT_THROW(decodeReply(Blob(encode(Reply{.time = Seconds(1e10)})), {}), Error);
}

TEST(Sanitizer, IsCleanOnlyIfItSaysSo) {
  EXPECT_EQ(findingIn("========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n").kind,
            Finding::Kind::Clean);
  EXPECT_EQ(findingIn("========= COMPUTE-SANITIZER\n").kind, Finding::Kind::NotRun);
  EXPECT_THAT(findingIn("========= Invalid write\n=========     by thread (1,0,0)\n========= ERROR "
                        "SUMMARY: 2 errors\n"),
              testing::FieldsAre(Finding::Kind::Fault, "Invalid write; by thread (1,0,0)"));
}

}  // namespace
}  // namespace gpu_reduce::gpu
