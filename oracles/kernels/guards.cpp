#include "oracles/kernels/guards.h"

#include <fmt/core.h>

#include "languages/ptx/dataflow.h"
#include "oracles/kernels/trial.h"

namespace gpu_reduce {
namespace {

using Kind = gpu::Finding::Kind;

/// Of those that are read.
template <typename Predicate>
size_t countRegisters(const Subject& subject, Predicate counts) {
  if (!subject.module)
    return 0;
  size_t count = 0;
  for (const ptx::Function& function : subject.module->functions) {
    const ptx::Dataflow dataflow(function);
    for (uint32_t reg = 0; reg <= ptx::carryFlag(function); ++reg)
      count += !dataflow.readers(reg).empty() && counts(dataflow, reg);
  }
  return count;
}

/// How many registers some path reads before it writes them.
size_t countUnsetRegisters(const Subject& subject) {
  return countRegisters(
      subject, [](const ptx::Dataflow& code, uint32_t reg) { return code.isLive(reg, 0); });
}

bool isClean(const gpu::Finding& finding) { return finding.kind == Kind::Clean; }

}  // namespace

size_t countBlankRegisters(const Subject& subject) {
  return subject.build ? 0 : countRegisters(subject, [](const ptx::Dataflow& code, uint32_t reg) {
    return code.writers(reg).empty();
  });
}

bool Guards::ignoresFill(const Case& candidate, const Reference& reference, const Outcome& good,
                         const Limits& limits, const std::stop_token& stop) {
  const auto agrees = [&](uint8_t fill) {
    const Outcome filled =
        sides_.run(candidate, candidate.setup->good, {limits, false, fill}, stop);
    return !unexplained(good, filled, candidate, reference);
  };
  return agrees(0x3C) && agrees(0xC7);
}

void Guards::calibrate(const Case& original, const Reference& reference, const Outcome& good,
                       const Limits& limits, Judgement& judgement, const std::stop_token& stop) {
  unsetRegisters_ = countUnsetRegisters(reference.subject());
  if (good.device != Device::Gpu)
    return;
  findings_ = sides_.sanitize(original, original.setup->good, {limits}, stop);

  const gpu::Finding& memcheck = findings_[0];
  if (good.cause == kOverrun ||
      (memcheck.kind == Kind::Fault && memcheck.text.starts_with("Invalid"))) {
    judgement.verdict = Verdict::Undefined;
    judgement.rule =
        memcheck.text.find("misaligned") == std::string::npos ? "out-of-bounds" : "misaligned";
    judgement.message =
        fmt::format("{}: {} in the good side's build: {}", reference.subject().fileName,
                    judgement.rule, memcheck.kind == Kind::Fault ? memcheck.text : good.details);
    return;
  }
  ignoresFill_ = good.finished() && ignoresFill(original, reference, good, limits, stop);
  if (good.finished() && !ignoresFill_)
    judgement.notes.emplace_back(
        "the results change with what lies in shared memory or beside the buffers beforehand, so "
        "the kernel may read memory that it has not written");
  for (size_t i = 0; i < findings_.size(); ++i) {
    if (findings_[i].kind == Kind::Fault)
      judgement.notes.push_back(
          fmt::format("{} doubts the kernel: {}", gpu::kSanitizerTools[i], findings_[i].text));
    else if (findings_[i].kind == Kind::NotRun && i == 0)
      judgement.notes.push_back("the kernel was not sanitized: " + findings_[i].text);
  }
  if (ignoresFill_ && std::ranges::all_of(findings_, isClean))
    judgement.validity = Validity::Sanitized;
}

bool Guards::admit(const Subject& candidate) const {
  return countUnsetRegisters(candidate) <= unsetRegisters_;
}

bool Guards::confirm(const Case& candidate, const Reference& reference, const Outcome& good,
                     const Limits& limits, const std::stop_token& stop) {
  if (ignoresFill_ && !ignoresFill(candidate, reference, good, limits, stop))
    return false;
  if (std::ranges::none_of(findings_, isClean))
    return true;
  const gpu::Findings findings = sides_.sanitize(candidate, candidate.setup->good, {limits}, stop);
  return std::ranges::equal(findings_, findings, [](const auto& before, const auto& after) {
    return !isClean(before) || isClean(after);
  });
}

}  // namespace gpu_reduce
