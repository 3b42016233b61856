#include "oracles/judge/tracing.h"

#include "oracles/judge/block_search.h"
#include "oracles/judge/probes.h"
#include "oracles/validity/ptx/guards.h"
#include "oracles/validity/ptx/recorder.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

constexpr uint64_t kBlockSteps = uint64_t{1} << 25;

class KernelTracer {
 public:
  KernelTracer(const Case& current, Apparatus& apparatus, const Comparison& comparison,
               const Standard& standard, const std::stop_token& stop)
      : current_(current),
        subject_(subjectOf(current, apparatus.builder, stop, /*withSites=*/true)),
        harness_(*apparatus.harness),
        comparison_(comparison),
        standard_(standard),
        stop_(stop) {}

  Trace trace() const;

 private:
  std::optional<Trial> reproduce(const Case& some,
                                 const std::shared_ptr<const Reference>& reference) const;
  std::optional<GuiltyBlock> guiltyBlock() const;
  Trace probe(uint64_t block, const Difference& difference) const;

  const Case& current_;
  const Subject subject_;
  Harness& harness_;
  const Comparison& comparison_;
  const Standard& standard_;
  const std::stop_token& stop_;
};

std::optional<Trial> KernelTracer::reproduce(
    const Case& some, const std::shared_ptr<const Reference>& reference) const {
  Standard standard = standard_;
  if (!reference->known())
    standard.wrong = Wrong::Unknown;
  return Experiment(harness_, comparison_, examinationOf(some, reference), standard.attempt,
                    /*isEdited=*/true, stop_)
      .reproduce(standard, /*trusts=*/true);
}

std::optional<GuiltyBlock> KernelTracer::guiltyBlock() const {
  if (subject_.build || subject_.launch.grid.volume() == 1 || !standard_.onGpu)
    return std::nullopt;
  const auto none = std::make_shared<const Reference>(Subject{.launch = subject_.launch}, 0, stop_);
  return findGuiltyBlock(current_, subject_, [&](const Case& some) -> std::optional<Difference> {
    const std::optional<Trial> shown = reproduce(some, none);
    return shown ? std::optional(shown->difference) : std::nullopt;
  });
}

Trace KernelTracer::probe(uint64_t block, const Difference& difference) const {
  const Probes probes(current_, subject_, block);
  if (std::optional<Case> instrumented = probes.instrumented()) {
    instrumented->launch->kernel = subject_.launch.kernel;
    const Limits limits{.run = 20 * standard_.attempt.limits.run};
    const Outcome run = harness_.run(*instrumented, current_.setup->good, {limits}, stop_);
    if (run.finished() && run.device == Device::Gpu)
      return probes.read(run, difference);
  }
  return {.block = block};
}

Trace KernelTracer::trace() const {
  if (!subject_.module)
    return {};
  // A large launch is narrowed on the GPU first, and only the guilty block is interpreted.
  const bool large = isLarge(subject_.launch);
  std::optional<GuiltyBlock> guilty;
  if (large)
    guilty = guiltyBlock();
  const auto reference =
      std::make_shared<const Reference>(subject_, guilty ? kBlockSteps : kReferenceSteps, stop_);
  const bool interpretable = reference->known() || reference->undefined();
  if (!large && !interpretable)
    guilty = guiltyBlock();

  const Difference difference =
      guilty ? guilty->difference : reproduce(current_, reference).value_or(Trial()).difference;
  if (interpretable && !guilty)
    return recordTrace(*reference, difference);
  const uint64_t block =
      guilty ? guilty->index
             : likelyWriter(difference, subject_.launch) / subject_.launch.block.volume();
  if (interpretable || (large && reference->outOfSteps()))
    return recordTrace(*reference, difference, block);
  return subject_.build || !standard_.onGpu ? Trace{.block = block} : probe(block, difference);
}

Trace traceProgram(const Case& current, Apparatus& apparatus, const Standard& standard,
                   const std::stop_token& stop) {
  Trace trace;
  const auto launcher = [&](const Case& launch) {
    const Reference right(subjectOf(launch, apparatus.builder, stop, /*withSites=*/true),
                          4 * apparatus.programReference.stepLimit(), stop);
    if (!right.known() || launch.sources[0].path != current.sources[0].path)
      throw Error("there is no trace");
    const Outcome bad =
        apparatus.standIn->launch(launch, current.setup->bad, standard.attempt, stop);
    if (const Difference difference = compare(right.outcome(), bad, *launch.launch, {})) {
      trace = recordTrace(right, difference);
      throw Error("the rest of the program is not needed");
    }
    return right.outcome();
  };
  if (apparatus.standIn && standard.attempt.shortCuts == ShortCuts::StandIn)
    apparatus.programReference.runWith(current, launcher, stop);
  return trace;
}

}  // namespace

Trace traceOf(const Case& current, Apparatus& apparatus, const Comparison& comparison,
              const Standard& standard, const std::stop_token& stop) {
  return current.launch ? KernelTracer(current, apparatus, comparison, standard, stop).trace()
                        : traceProgram(current, apparatus, standard, stop);
}

}  // namespace gpu_reduce
