#include "capture/recorder.h"

#include <llvm/Support/MemoryBuffer.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "capture/snapshot.h"
#include "languages/ptx/link.h"
#include "oracles/comparison.h"
#include "oracles/execution/symbols.h"
#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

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

bool isChosen(const Side& side) { return !side.compile.empty() || side.run; }

[[noreturn]] void lackPtx(unsigned architecture) {
  throw Error(
      "it ships without PTX for sm_{0}. Rebuild it with 'nvcc -gencode "
      "arch=compute_{0},code=[sm_{0},compute_{0}]', with CMAKE_CUDA_ARCHITECTURES={0}, or for "
      "PyTorch and its extensions with TORCH_CUDA_ARCH_LIST={1}.{2}+PTX; or compare it with a good "
      "build, by --against",
      architecture, architecture / 10, architecture % 10);
}

/// With -rdc, only the units from which the image was linked have PTX.
std::optional<std::string> linkedPtxOf(const PausedLaunch& launch) try {
  std::vector<std::string> units;
  for (uint32_t index = 1;; ++index) {
    const std::string fatbin = launch.ask({Question::Kind::Image, index}, {});
    if (fatbin.empty())
      return units.empty() ? std::nullopt
                           : findPtx(ptx::link(units), launch.kernel, launch.architecture, {});
    if (std::optional<std::string> text = findPtx(fatbin, "", launch.architecture, {}))
      units.push_back(std::move(*text));
  }
} catch (const Error&) {
  return std::nullopt;
}

/// Empty if the code refers to anything else in its cubin but variables, or is no cubin.
std::string_view machineCodeOf(const std::string& kernel, std::string_view cubin) {
  const std::vector<std::string> names = symbolsCalled(kernel, Symbols(cubin).kernels);
  return names.size() == 1 && sectionOf(cubin, ".rela.text." + names[0]).empty()
             ? sectionOf(cubin, ".text." + names[0])
             : "";
}

Side expecting(const Side& side, const Outcome& outcome) {
  Expected expected{.output = outcome.output};
  for (const auto& [position, buffer] : llvm::enumerate(outcome.buffers))
    if (buffer.size() > 0)
      expected.buffers[position] = Blob(buffer.flatten());
  return {.name = side.name, .origin = side.origin, .expected = expected};
}

}  // namespace

Recorder::Recorder(Setup setup, std::optional<GoodBuild> goodBuild, std::shared_ptr<gpu::Pool> gpus,
                   std::stop_token stop)
    : setup_(std::move(setup)),
      goodBuild_(std::move(goodBuild)),
      gpus_(std::move(gpus)),
      stop_(std::move(stop)) {}

KernelHarness& Recorder::harness() {
  return harness_ ? *harness_ : harness_.emplace(setup_, gpus_);
}

Recorder::Code& Recorder::codeOf(const PausedLaunch& launch) {
  if (const auto known = codes_.find({launch.process, launch.image, launch.kernel});
      known != codes_.end())
    return known->second;
  const auto [loaded, isNew] = images_.try_emplace({launch.process, launch.image});
  if (isNew)
    loaded->second = Blob(launch.ask({Question::Kind::Image}, {}));
  const std::string_view image = loaded->second.view();

  Code code{codeIn(image, launch.architecture)};
  std::optional<std::string> text =
      findPtx(image, launch.kernel, launch.architecture, tritonCache());
  if (text || (text = linkedPtxOf(launch)))
    code.ptx = Blob(std::move(*text));
  if (goodBuild_ && !isChosen(setup_.good))
    code.ofGoodBuild = goodBuild_->codeFor(launch.kernel, code.image, launch.architecture);
  return codes_[{launch.process, launch.image, launch.kernel}] = std::move(code);
}

bool Recorder::isSameInGoodBuild(const PausedLaunch& launch) {
  if (!goodBuild_ || isChosen(setup_.bad))
    return false;
  const Code& code = codeOf(launch);
  const std::string_view ours = machineCodeOf(launch.kernel, code.image.view());
  return code.ofGoodBuild &&
         (code.ofGoodBuild == code.image ||
          (!ours.empty() && ours == machineCodeOf(launch.kernel, code.ofGoodBuild->view())));
}

const std::string& Recorder::choosePtxas(uint32_t process) {
  if (!ptxas_.empty())
    return ptxas_;
  const std::string ofTriton = ptxasOfTriton(process);
  const fs::path onPath = findProgram("ptxas");
  if (onPath.empty() && ofTriton.empty())
    throw Error("ptxas is not on the PATH; add it, or name compilers with --good and --bad");
  std::error_code error;
  if (!onPath.empty() && !ofTriton.empty() && !fs::equivalent(onPath, ofTriton, error))
    spdlog::info("note: the sides use {}; to test Triton's own, put {} first on the PATH",
                 onPath.native(), fs::path(ofTriton).parent_path().native());
  return ptxas_ = onPath.empty() ? ofTriton : "ptxas";
}

Case Recorder::withPtxas(const Recording& recording, Launch launch) {
  if (!recording.kernel)
    lackPtx(recording.architecture);
  Setup setup = setup_;
  for (const auto& [side, level] : {std::pair(&setup.good, "-O0"), {&setup.bad, "-O3"}})
    if (!isChosen(*side))
      side->compile = {joinCommandLine(
          {choosePtxas(recording.process),
           "-arch=" + targetFor(*recording.kernel, recording.architecture), level})};
  return Case{{{"k.ptx", recording.kernel->module.text}}, std::move(launch)}.with(std::move(setup));
}

Recording Recorder::record(const PausedLaunch& launch) {
  if (launch.kind == Announcement::Kind::Clustered)
    throw Error("a case cannot hold a cluster launch");
  Code& code = codeOf(launch);
  if (goodBuild_ && !isChosen(setup_.good) && !code.ofGoodBuild)
    throw Error("the good build has no such kernel");
  if (code.ptx && !code.kernel)
    code.kernel = std::make_shared<Kernel>(*code.ptx, launch.kernel);

  Recording recording{.kernel = code.kernel,
                      .hasGoodBuild = code.ofGoodBuild.has_value(),
                      .architecture = launch.architecture,
                      .process = launch.process};
  const auto replayOf = [&](const std::optional<Blob>& image, Side Setup::* side,
                            const Attempt& attempt) -> Replay {
    if (image)
      return
          [=, this](const Launch& any) { return harness().runImage(*image, any, attempt, stop_); };
    return [=, this, ofPtx = withPtxas(recording, {})](const Launch& any) {
      return harness().run({ofPtx.sources, any, ofPtx.setup}, *ofPtx.setup.*side, attempt, stop_);
    };
  };
  recording.good = replayOf(code.ofGoodBuild, &Setup::good, {.fresh = true});

  Snapshot snapshot(launch, code.kernel.get(), code.image.view());
  do
    recording.expected = recording.good(recording.whole = snapshot.launch());
  while (recording.expected.ending == Outcome::Ending::Faulted &&
         recording.expected.cause != kTrap && snapshot.widen());
  if (recording.expected.ending == Outcome::Ending::Rejected)
    throw Error("the good side {}", describeEnding(recording.expected));

  recording.bad = replayOf(isChosen(setup_.bad) ? std::nullopt : std::optional(code.image),
                           &Setup::bad, {{.run = Seconds(1) + 50 * recording.expected.time}});
  return recording;
}

bool Recorder::differs(const Recording& recording) {
  return !recording.expected.finished() ||
         compare(recording.expected, recording.bad(recording.whole), recording.whole, {});
}

Case Recorder::caseOf(const Recording& recording) {
  Case ofPtx = withPtxas(recording, {});
  ofPtx.launch = layOut(recording.whole, &recording.kernel->module, recording.good, stop_);
  return ofPtx;
}

std::optional<Case> Recorder::withRecordedResults(const Case& ofPtx,
                                                  const Recording& recording) const {
  Setup setup = *ofPtx.setup;
  Side& side = recording.hasGoodBuild ? setup.good : setup.bad;
  const Outcome outcome = (recording.hasGoodBuild ? recording.good : recording.bad)(*ofPtx.launch);
  if (isChosen(setup_.bad) || !outcome.finished())
    return std::nullopt;
  side = expecting(side, outcome);
  return ofPtx.with(std::move(setup));
}

}  // namespace gpu_reduce::capture
