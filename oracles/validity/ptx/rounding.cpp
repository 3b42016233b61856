#include "oracles/validity/ptx/rounding.h"

#include <re2/re2.h>

#include <cmath>

#include "oracles/toolchain/variation.h"

namespace gpu_reduce {
namespace {

constexpr unsigned kRepeats = 4;
constexpr double kSpreadFactor = 4;

/// Whether the floats share the upper half of their significands.
bool areClose(const DifferingElement& element) {
  const uint64_t ulps = element.type == Element::F64   ? uint64_t{1} << 26
                        : element.type == Element::F32 ? 1 << 12
                                                       : 1 << 4;
  return withinTolerance(element.type, element.expected, element.actual, {.ulps = ulps});
}

double distanceIn(const DifferingElement& element) {
  return std::abs(valueOf(element.type, element.expected) - valueOf(element.type, element.actual));
}

Case withoutFusing(Case subject) {
  // No compiler fuses an instruction that names its rounding.
  static const RE2 fusible(R"(\b(add|sub|mul)((?:\.ftz|\.sat)*\.b?f(?:16|32|64)))");
  if (Source& source = subject.sources[0]; source.is(Lang::Ptx)) {
    std::string text(source.text.view());
    RE2::GlobalReplace(&text, fusible, R"(\1.rn\2)");
    source.text = Blob(std::move(text));
    return subject;
  }
  Setup setup = *subject.setup;
  for (Side* side : {&setup.good, &setup.bad})
    *side = withFlagsFor(*side, [](const Family& family) { return family.unfused; });
  return subject.with(std::move(setup));
}

}  // namespace

void RoundingExperiment::run() {
  const Setup& setup = *subject_.setup;
  const Outcome first = harness_.run(subject_, setup.good, {limits_}, {});
  for (unsigned repeat = 0; repeat < kRepeats && !first.repeatable; ++repeat) {
    const Outcome next = harness_.run(subject_, setup.good, {.limits = limits_, .fresh = true}, {});
    const auto note = [&](const DifferingElement& element) {
      if (areClose(element))
        spreads_[element.argument] = std::max(spreads_[element.argument], distanceIn(element));
      return true;
    };
    compare(first, next, *subject_.launch, {}, {.excuse = note});
  }
  const Case unfused = withoutFusing(subject_);
  unfusedGood_ = harness_.run(unfused, unfused.setup->good, {limits_}, {});
  unfusedBad_ = harness_.run(unfused, unfused.setup->bad, {limits_}, {});
}

bool RoundingExperiment::explains(const DifferingElement& element) {
  if (!areClose(element))
    return false;
  std::call_once(once_, [&] { run(); });
  if (const auto spread = spreads_.find(element.argument);
      spread != spreads_.end() && distanceIn(element) <= kSpreadFactor * spread->second)
    return true;
  const auto bytesIn = [&](const Outcome& run) {
    const bool has = run.finished() && element.offset < run.buffers.at(element.argument).size();
    return has ? run.buffers[element.argument].read(element.offset, bytesOf(element.type)) : "";
  };
  return !bytesIn(unfusedGood_).empty() && bytesIn(unfusedGood_) == bytesIn(unfusedBad_);
}

}  // namespace gpu_reduce
