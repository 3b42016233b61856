// The stand-in's calls for streams, events and graphs.

#include <chrono>
#include <list>
#include <utility>

#include "oracles/validity/host/runtime/device.h"

namespace gpu_reduce::runtime {
namespace {

/// A handle that no other has. For a graph, it holds the work.
Work* newHandle(Work work = {}) {
  static auto* const all = new std::list<Work>;
  const Access lock;
  return &all->emplace_back(std::move(work));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cudaDeviceSynchronize() { return wait(); }
int cudaDeviceReset() { return wait(); }

int cudaStreamCreate(Stream* stream) { return answer<Stream>(stream, newHandle()); }
int cudaStreamCreateWithFlags(Stream* stream) { return cudaStreamCreate(stream); }
int cudaStreamCreateWithPriority(Stream* stream) { return cudaStreamCreate(stream); }
int cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return answer(least, *greatest = 0);
}
int cudaStreamSynchronize() { return wait(); }
int cudaStreamQuery() { return wait(); }
int cudaStreamWaitEvent() { return kSuccess; }
int cudaStreamDestroy() { return kSuccess; }

int cudaLaunchHostFunc(Stream stream, void (*function)(void*), void* data) {
  device()->enqueue(stream, [=] { function(data); });
  return kSuccess;
}

int cudaStreamAddCallback(Stream stream, void (*function)(Stream, int, void*), void* data) {
  device()->enqueue(stream, [=] { function(stream, kSuccess, data); });
  return wait();  // The program may wait for it by means of its own.
}

int cudaEventCreate(void** event) { return answer<void*>(event, newHandle()); }
int cudaEventCreateWithFlags(void** event) { return cudaEventCreate(event); }
int cudaEventRecord() { return kSuccess; }
int cudaEventRecordWithFlags() { return kSuccess; }
int cudaEventSynchronize() { return wait(); }
int cudaEventQuery() { return wait(); }
int cudaEventDestroy() { return kSuccess; }

/// Any time will do, as long as it shows that it is one.
int cudaEventElapsedTime(float* milliseconds) {
  const auto start = std::chrono::steady_clock::now();
  const std::chrono::duration<float, std::milli> spent = std::chrono::steady_clock::now() - start;
  return answer(milliseconds, 1 + spent.count());
}

int cudaEventElapsedTime_v2(float* milliseconds) { return cudaEventElapsedTime(milliseconds); }

int cudaStreamBeginCapture() {
  device()->graph.emplace();
  return kSuccess;
}

int cudaStreamIsCapturing(Stream, int* status) {
  return answer<int>(status, device()->graph.has_value());
}
int cudaStreamEndCapture(Stream, Work** graph) {
  return answer(graph, newHandle(*std::exchange(device()->graph, {})));
}
int cudaGraphInstantiate(Work** instance, Work* graph) { return answer(instance, graph); }
int cudaGraphInstantiateWithFlags(Work** instance, Work* graph) { return answer(instance, graph); }
int cudaGraphExecDestroy() { return kSuccess; }
int cudaGraphDestroy() { return kSuccess; }

int cudaGraphLaunch(const Work* graph, Stream stream) {
  for (const std::function<void()>& work : *graph)
    device()->enqueue(stream, work);
  return kSuccess;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace gpu_reduce::runtime
