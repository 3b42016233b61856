#include "capture/recorder.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "capture/image.h"
#include "capture/layouts.h"
#include "oracles/comparison.h"
#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

void requirePlain(Announcement::Kind kind) {
  using enum Announcement::Kind;
  if (kind == InGraph)
    throw Error("it only adds a node to a CUDA graph; run the application without graphs");
  if (kind != Plain)
    throw Error("a case cannot hold a {} launch", kind == Clustered ? "cluster" : "cooperative");
}

/// PTX for one architecture alone, such as sm_90a, builds for no other.
std::string targetFor(const Kernel& kernel, unsigned architecture) {
  const std::string_view text = kernel.module.text.view();
  std::string target = fmt::format("sm_{}", architecture);
  RE2::PartialMatch({text.data(), text.size()}, R"(\.target\s+(sm_\d+[af]))", &target);
  return target;
}

/// The ptxas that comes with Triton, if the process has loaded Triton.
std::string ptxasOfTriton(uint32_t process) {
  const auto maps = llvm::MemoryBuffer::getFileAsStream(fmt::format("/proc/{}/maps", process));
  std::string package;
  if (!maps ||
      !RE2::PartialMatch((*maps)->getBuffer().str(), R"((/.*)/_C/libtriton\.so)", &package))
    return {};
  const char* chosen = std::getenv("TRITON_PTXAS_PATH");
  return chosen ? chosen : package + "/backends/nvidia/bin/ptxas";
}

std::shared_ptr<const Setup> withSides(Setup setup, llvm::function_ref<std::string()> ptxas) {
  for (const auto& [side, level] : {std::pair(&setup.good, 0), {&setup.bad, 3}})
    if (side->compile.empty() && !side->run)
      side->compile = {fmt::format("{} -O{}", ptxas(), level)};
  return std::make_shared<Setup>(std::move(setup));
}

bool leavesTheSame(const Outcome& outcome, const Layout& layout, const Memory& after) {
  return outcome.finished() && llvm::all_of(layout.buffers, [&](const auto& buffer) {
           return outcome.buffers[buffer.first].flatten() == after.read(buffer.second);
         });
}

/// Without a trace, any access may read all that was fetched.
Footprint everything(const Snapshot& snapshot) {
  Footprint::Site site;
  for (const auto& [begin, region] : snapshot.memory().regions)
    site.extents.push_back(region.range);
  site.alsoElsewhere = true;
  return {std::vector(snapshot.kernel().accesses.size(), site)};
}

}  // namespace

Recorder::Recorder(Setup setup, std::stop_token stop)
    : setup_(std::move(setup)), stop_(std::move(stop)) {}

Recorder::Code& Recorder::codeOf(const PausedLaunch& launch) {
  const auto [entry, isNew] = codes_.try_emplace({launch.process, launch.image, launch.kernel});
  if (isNew)
    if (std::optional<std::string> text =
            findPtx(launch.ask({Question::Kind::Image}, {}), launch.kernel, launch.architecture,
                    tritonCache()))
      entry->second.ptx = Blob(std::move(*text));
  return entry->second;
}

const Kernel& Recorder::kernelOf(const PausedLaunch& launch) {
  Code& code = codeOf(launch);
  if (!code.ptx)
    throw Error(
        "it ships without PTX for sm_{0}. Rebuild it without -rdc and with 'nvcc -gencode "
        "arch=compute_{0},code=[sm_{0},compute_{0}]', with CMAKE_CUDA_ARCHITECTURES={0}, or for "
        "PyTorch and its extensions with TORCH_CUDA_ARCH_LIST={1}.{2}+PTX",
        launch.architecture, launch.architecture / 10, launch.architecture % 10);
  if (!code.kernel)
    code.kernel = std::make_unique<Kernel>(*code.ptx, launch.kernel);
  return *code.kernel;
}

const std::string& Recorder::choosePtxas(const PausedLaunch& launch) {
  if (!ptxas_.empty())
    return ptxas_;
  const std::string ofTriton = ptxasOfTriton(launch.process);
  const fs::path onPath = findProgram("ptxas");
  if (onPath.empty() && ofTriton.empty())
    throw Error("ptxas is not on the PATH; add it, or name compilers with --good and --bad");
  std::error_code error;
  if (!onPath.empty() && !ofTriton.empty() && !fs::equivalent(onPath, ofTriton, error))
    spdlog::info("note: the sides use {}; to test Triton's own, put {} first on the PATH",
                 onPath.native(), fs::path(ofTriton).parent_path().native());
  return ptxas_ = onPath.empty() ? ofTriton : "ptxas";
}

Recording Recorder::record(const PausedLaunch& launch) {
  requirePlain(launch.kind);
  const Kernel& kernel = kernelOf(launch);
  const auto setup = withSides(setup_, [&] {
    return joinCommandLine(
        {choosePtxas(launch), "-arch=" + targetFor(kernel, launch.architecture)});
  });
  if (!harness_)
    harness_.emplace(*setup);
  const Replay replay = [&](const Case& some) {
    return harness_->run(some, setup->good, {}, stop_);
  };

  Snapshot snapshot(kernel, launch);
  const Footprint footprint = traceFootprint(snapshot, replay);
  if (!footprint.failure.empty()) {
    const Footprint whole = everything(snapshot);
    const std::optional<Layout> layout = relocatePointers(snapshot, whole);
    return {(layout ? *layout : translateAccesses(snapshot, whole)).draft.finish(setup),
            {"the buffers are not trimmed, and may be incomplete: " + footprint.failure}};
  }
  if (const std::optional<Layout> layout = relocatePointers(snapshot, footprint))
    if (const Case relocated = layout->draft.finish(setup);
        leavesTheSame(replay(relocated), *layout, footprint.after))
      return {relocated};
  return {translateAccesses(snapshot, footprint).draft.finish(setup),
          {"the kernel keeps the application's addresses, and each access translates its own"}};
}

bool Recorder::plainlyAgree(const Case& recorded) {
  const Outcome good = harness_->run(recorded, recorded.setup->good, {}, stop_);
  const Attempt attempt{{.run = Seconds(1) + 50 * good.time}};
  const Outcome bad = harness_->run(recorded, recorded.setup->bad, attempt, stop_);
  return good.finished() && !compare(good, bad, *recorded.launch, {});
}

}  // namespace gpu_reduce::capture
