#include "capture/recorder.h"

#include <elf.h>
#include <spdlog/spdlog.h>

#include "capture/image.h"
#include "capture/snapshot.h"
#include "oracles/comparison.h"
#include "oracles/execution/symbols.h"
#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

bool isChosen(const Side& side) { return !side.compile.empty() || side.run; }

[[noreturn]] void lackPtx(unsigned architecture) {
  throw Error(
      "it ships without PTX for sm_{0}. Rebuild it with 'nvcc -gencode "
      "arch=compute_{0},code=[sm_{0},compute_{0}]', with CMAKE_CUDA_ARCHITECTURES={0}, or for "
      "PyTorch and its extensions with TORCH_CUDA_ARCH_LIST={1}.{2}+PTX; or compare it with a good "
      "build, by --against",
      architecture, architecture / 10, architecture % 10);
}

/// Empty if the code refers to anything else in its cubin but variables, or is no cubin.
std::string_view machineCodeOf(const std::string& kernel, std::string_view cubin) {
  const std::vector<std::string> names = symbolsCalled(kernel, Symbols(cubin).kernels);
  return names.size() == 1 && sectionOf(cubin, ".rela.text." + names[0]).empty()
             ? sectionOf(cubin, ".text." + names[0])
             : "";
}

Hash identityOf(const PausedLaunch& launch, const Launch& state) {
  return Hasher().add(launch.process).add(launch.image).add(state.hash()).finish();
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
      stop_(std::move(stop)),
      provenances_(stop_) {}

KernelHarness& Recorder::harness() {
  return harness_ ? *harness_ : harness_.emplace(setup_, gpus_);
}

Code& Recorder::codeOf(const PausedLaunch& launch) {
  if (const auto known = codes_.find({launch.process, launch.image, launch.kernel});
      known != codes_.end())
    return known->second;
  const auto [loaded, isNew] = images_.try_emplace({launch.process, launch.image});
  if (isNew)
    loaded->second = Blob(launch.ask({Question::Kind::Image}, {}));
  const std::string_view image = loaded->second.view();

  Code code{codeIn(image, launch.architecture)};
  code.provenance = provenances_.find(launch, image, code.image);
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

Case Recorder::withPtxas(const Recording& recording) const {
  if (!recording.kernel)
    lackPtx(recording.architecture);
  const Provenance& provenance = *recording.code->provenance;
  Words line = provenance.ptxas;
  line.push_back("-arch=" + targetFor(provenance.ptx.view(), recording.architecture));
  const auto level = llvm::find_if(line, [](const auto& word) { return word.starts_with("-O"); });
  const std::string ownLevel = level == line.end() ? "-O3" : *level;
  llvm::erase(line, ownLevel);

  Setup setup = setup_;
  for (const auto& [side, flag] : {std::pair(&setup.good, "-O0"), {&setup.bad, ownLevel.c_str()}}) {
    if (isChosen(*side))
      continue;
    if (findProgram(line[0]).empty())
      throw Error("ptxas is not on the PATH; add it, or name compilers with --good and --bad");
    side->compile = {joinCommandLine(line) + " " + flag};
  }
  return Case{{{"k.ptx", recording.kernel->module.text}}, Launch()}.with(std::move(setup));
}

std::optional<Recording> Recorder::record(const PausedLaunch& launch, Repeats* repeats) {
  Code& code = codeOf(launch);
  if (goodBuild_ && !isChosen(setup_.good) && !code.ofGoodBuild)
    throw Error("the good build has no such kernel");
  if (!code.provenance && !code.ofGoodBuild)
    lackPtx(launch.architecture);
  if (code.provenance && !code.kernel)
    code.kernel = std::make_shared<Kernel>(code.provenance->ptx, launch.kernel);
  if (code.provenance && !code.provenance->doubt.empty())
    verify(code, launch.kernel);

  Snapshot snapshot(launch, code.kernel.get());
  const Hash call = identityOf(launch, snapshot.launch());
  if (repeats && repeats->continuesRun(call))
    return std::nullopt;
  snapshot.readMemory(code.kernel.get(), code.image.view());
  if (repeats && repeats->hasAgreed(call, identityOf(launch, snapshot.launch())))
    return std::nullopt;

  Recording recording{.kernel = code.kernel,
                      .hasGoodBuild = code.ofGoodBuild.has_value(),
                      .architecture = launch.architecture,
                      .code = &code};
  const auto replayOf = [&](const std::optional<Blob>& image, Side Setup::* side,
                            const Attempt& attempt) -> Replay {
    if (image)
      return
          [=, this](const Launch& any) { return harness().runImage(*image, any, attempt, stop_); };
    return [=, this, ofPtx = withPtxas(recording)](const Launch& any) {
      return harness().run({ofPtx.sources, any, ofPtx.setup}, *ofPtx.setup.*side, attempt, stop_);
    };
  };
  recording.good = replayOf(code.ofGoodBuild, &Setup::good, {.fresh = true});

  do
    recording.expected = recording.good(recording.whole = snapshot.launch());
  while (recording.expected.ending == Outcome::Ending::Faulted &&
         recording.expected.cause != kTrap && snapshot.widen());
  if (recording.expected.ending == Outcome::Ending::Rejected)
    throw Error("the good side {}", describeEnding(recording.expected));

  recording.bad = replayOf(isChosen(setup_.bad) ? std::nullopt : std::optional(code.image),
                           &Setup::bad, {{.run = Seconds(1) + 50 * recording.expected.time}});
  recording.hash = identityOf(launch, recording.whole);
  return recording;
}

void Recorder::verify(Code& code, const std::string& kernel) {
  if (std::exchange(code.isVerified, true) || isChosen(setup_.bad) ||
      !code.image.view().starts_with(ELFMAG))
    return;
  Provenance& provenance = *code.provenance;
  provenances_.reproduce(provenance, kernel, code.image);
  if (provenance.isReproduced)
    return;
  const std::string note =
      provenance.doubt.empty()
          ? "no ptxas at hand makes the very code that the application runs; 'gpu-reduce releases' "
            "installs others"
          : "the PTX may not be what the application's code was made from: " + provenance.doubt;
  if (notes_.insert(note).second)
    spdlog::info("note on {}: {}", baseName(kernel), note);
}

bool Recorder::differs(const Recording& recording) {
  return !recording.expected.finished() ||
         compare(recording.expected, recording.bad(recording.whole), recording.whole, {});
}

Case Recorder::caseOf(const Recording& recording) {
  if (recording.kernel)
    verify(*recording.code, recording.whole.kernel);
  Case ofPtx = withPtxas(recording);
  ofPtx.launch = layOut(recording.whole, &recording.kernel->module, recording.good, stop_);
  ofPtx.launch->producer = recording.code->provenance->producer;
  return ofPtx;
}

std::optional<Case> Recorder::withRecordedResults(const Case& ofPtx,
                                                  const Recording& recording) const {
  Setup setup = *ofPtx.setup;
  Side& side = recording.hasGoodBuild ? setup.good : setup.bad;
  const Outcome outcome = (recording.hasGoodBuild ? recording.good : recording.bad)(*ofPtx.launch);
  if (isChosen(setup_.bad) || !outcome.finished() || !recording.code->provenance->doubt.empty())
    return std::nullopt;
  side = expecting(side, outcome);
  return ofPtx.with(std::move(setup));
}

}  // namespace gpu_reduce::capture
