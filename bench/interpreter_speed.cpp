// Measures the interpreter on one core, with all its checks. Run it from the repository's root.
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <vector>

#include "languages/ptx/interpreter/interpreter.h"
#include "languages/ptx/parser.h"
#include "support/files.h"

namespace gpu_reduce::ptx {
namespace {

constexpr const char* kOneStore = R"(.version 8.0
.target sm_90
.address_size 64
.entry k(.param .u64 out) {
  .reg .b64 %out;
  ld.param.u64 %out, [out];
  st.global.u32 [%out], 1;
  ret;
})";

/// Each thread copies 128 bytes.
constexpr const char* kCopy = R"(.version 8.0
.target sm_90
.address_size 64
.entry k(.param .u64 in, .param .u64 out) {
  .reg .pred %more;
  .reg .b32 %i, %v<4>;
  .reg .b64 %in, %out, %from, %to;
  ld.param.u64 %in, [in];
  ld.param.u64 %out, [out];
  mov.u32 %v0, %ctaid.x;
  mov.u32 %v1, %tid.x;
  mad.lo.u32 %i, %v0, 256, %v1;
loop:
  mad.wide.u32 %from, %i, 16, %in;
  mad.wide.u32 %to, %i, 16, %out;
  ld.global.v4.u32 {%v0, %v1, %v2, %v3}, [%from];
  st.global.v4.u32 [%to], {%v0, %v1, %v2, %i};
  add.u32 %i, %i, 0x100000;
  setp.lt.u32 %more, %i, 0x800000;
  @%more bra loop;
  ret;
})";

Argument buffer(std::string bytes) { return Argument::buffer(Blob(std::move(bytes))); }
Argument zeros(size_t size) { return Argument::buffer(Blob::zeros(size)); }

/// Prints the median processor time of the runs that fit into a second.
void measure(std::string_view name, const std::string& text, const Launch& launch) {
  const Module module = parse(Blob(text));
  std::vector<double> times;
  Execution execution;
  for (const std::clock_t end = std::clock() + CLOCKS_PER_SEC; std::clock() < end;) {
    const std::clock_t start = std::clock();
    execution = interpret(module, launch);
    times.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  if (execution.status != Execution::Status::Finished)
    fmt::print("{}\n", execution.diagnosis.message);

  std::ranges::sort(times);
  const double seconds = times[times.size() / 2];
  const auto instructions = static_cast<double>(execution.threadInstructions);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:<28} {:>12.1f} {:>14} {:>11.1f} {:>10.1f} {:>9}\n", name, seconds * 1e6,
             execution.threadInstructions, instructions * kWarpSize / execution.steps,
             instructions / seconds / 1e6, usage.ru_maxrss / 1024);
}

void measureAll() {
  fmt::print("{:<28} {:>12} {:>14} {:>11} {:>10} {:>9}\n", "kernel", "us a run", "thread-instr.",
             "busy lanes", "million/s", "peak MiB");
  measure("one store, 1 GiB buffer", kOneStore, {.arguments = {zeros(1 << 30)}});
  for (const std::string name : {"ptxas/150-379", "ptxas/4000-600020"})
    measure(name, readFile("corpus/" + name + "/k.ptx"),
            {"", {1}, {64}, 0, {buffer(readFile("corpus/" + name + "/in.bin")), zeros(4096)}});

  const std::string array = readFile("corpus/triton/ranks/in0.npy");
  const Argument keys = buffer(array.substr(array.find('\n', 10) + 1));
  const Argument null{.bytes = Blob::zeros(sizeof(uint64_t))};
  measure("triton/ranks", readFile("corpus/triton/ranks/k.ptx"),
          {"", {4}, {128}, 2048, {keys, zeros(8192), zeros(4), null, null}});
  measure("a million threads, 256 MiB", kCopy,
          {"", {4096}, {256}, 0, {zeros(128 << 20), zeros(128 << 20)}});
}

}  // namespace
}  // namespace gpu_reduce::ptx

int main() { gpu_reduce::ptx::measureAll(); }
