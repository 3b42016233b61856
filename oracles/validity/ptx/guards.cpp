#include "oracles/validity/ptx/guards.h"

#include <fmt/core.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include "languages/ptx/dataflow.h"
#include "oracles/execution/symbols.h"
#include "oracles/validity/ptx/rounding.h"
#include "support/error.h"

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

/// How many registers of a source in PTX are read, but written nowhere. That is defined as long as
/// no result depends on them, but no vendor would trust it.
size_t countBlankRegisters(const Subject& subject) {
  return subject.build ? 0 : countRegisters(subject, [](const ptx::Dataflow& code, uint32_t reg) {
    return code.writers(reg).empty();
  });
}

/// A candidate that takes many more steps than its parent is not worth the wait.
uint64_t stepsAllowedAfter(const Reference& reference) {
  return (1 << 20) + 4 * reference.execution().steps;
}

bool isInterpreted(const Examination& examination) {
  return examination.kernel->known() || examination.kernel->undefined();
}

Leniency leniencyOf(const std::shared_ptr<const Reference>& reference, Tolerance tolerance) {
  if (!reference->known())
    return {[](const Outcome& run) {
      return run.output.ends_with('\n') ? Prints::WholeLines : Prints::Fragments;
    }};
  return {[=](const Outcome&) { return reference->prints(); },
          [=](const DifferingElement& element) {
            return reference->allows(element, element.expected, tolerance) &&
                   reference->allows(element, element.actual, tolerance);
          },
          [=] { return "elements differ only as the ISA allows: " + reference->openCause(); }};
}

/// A compiler drops a variable that nothing uses, so only a name that is nowhere is a mistake.
void requireVariables(const Case& original, const Subject& subject) {
  for (const auto& [stated, found] :
       llvm::zip(original.launch->arguments, subject.launch.arguments)) {
    const auto hasName = [&](const Source& source) {
      return llvm::StringRef(source.text.view()).contains(stated.variable);
    };
    if (stated.role != found.role && !stated.variable.starts_with("_Z") &&
        llvm::none_of(original.sources, hasName))
      throw Error("{}: {} has no variable '{}'; it has: {}", original.setup->launchOrigin,
                  subject.fileName, stated.variable,
                  fmt::join(Symbols(*subject.module).variables, ", "));
  }
}

bool ignoresFill(const Examination& examination, const Sides& sides, const std::stop_token& stop) {
  const Case& subject = examination.subject;
  const auto agrees = [&](uint8_t fill) {
    const Outcome filled = sides.harness.run(
        subject, subject.setup->good,
        {.limits = sides.attempt.limits, .shortCuts = sides.attempt.shortCuts, .fill = fill}, stop);
    return !compare(sides.good, filled, *subject.launch, subject.setup->tolerance,
                    examination.leniency);
  };
  return agrees(0x3C) && agrees(0xC7);
}

}  // namespace

Examination examinationOf(const Case& subject, const std::shared_ptr<const Reference>& reference) {
  Examination examination{.subject = subject,
                          .validity = Validity::Interpreted,
                          .leniency = leniencyOf(reference, subject.setup->tolerance),
                          .steps = reference->execution().steps,
                          .kernel = reference};
  examination.subject.launch->kernel = reference->subject().launch.kernel;
  const ptx::Diagnosis& diagnosis = reference->execution().diagnosis;
  if (reference->undefined()) {
    examination.accuse({diagnosis.rule, diagnosis.message, diagnosis.line});
    return examination;
  }
  if (reference->known())
    examination.expected = reference->outcome();
  else
    examination.doubt(Note::Kind::Unchecked, "not interpreted: " + diagnosis.message);
  for (Note& note : reference->subject().notesOn(reference->execution()))
    examination.note(std::move(note));
  return examination;
}

void InterpreterGuard::calibrate(Examination& original, const std::stop_token& stop) {
  const auto reference = std::make_shared<const Reference>(
      subjectOf(original.subject, builder_, stop), kReferenceSteps, stop);
  requireVariables(original.subject, reference->subject());
  original = examinationOf(original.subject, reference);
  source_ = SourceGuard(reference->subject().build.get());
  blankRegisters_ = reference->undefined() ? SIZE_MAX : countBlankRegisters(reference->subject());
  block_ = original.subject.launch->block;
  // A run that a finding cuts short says little of how long the whole takes.
  if (isInterpreted(original))
    steps_ = stepsAllowedAfter(*reference) + (reference->undefined() ? kReferenceSteps / 16 : 0);
}

bool InterpreterGuard::admits(Examination& candidate, const std::stop_token& stop) try {
  Subject subject = subjectOf(candidate.subject, builder_, stop);
  if (countBlankRegisters(subject) > blankRegisters_ || !source_.admits(subject.build.get()))
    return false;
  if (subject.build && subject.build->factsOf(subject.launch).collectives.isUsed &&
      subject.launch.block != block_)
    return false;
  candidate = examinationOf(candidate.subject,
                            std::make_shared<const Reference>(std::move(subject), steps_, stop));
  return true;
} catch (const Error&) {
  return false;
}

void InterpreterGuard::tighten(const Examination& confirmed) {
  if (!confirmed.kernel->known())
    return;
  steps_ = stepsAllowedAfter(*confirmed.kernel);
  blankRegisters_ = countBlankRegisters(confirmed.kernel->subject());
}

void SanitizerGuard::calibrate(Examination& original, const std::stop_token& /*stop*/) {
  if (!isInterpreted(original))
    unsetRegisters_ = countUnsetRegisters(original.kernel->subject());
  excuseRounding(original);
}

void SanitizerGuard::excuseRounding(Examination& examination) const {
  if (examination.kernel->known() || examination.subject.setup->tolerance != Tolerance())
    return;
  const auto experiment =
      std::make_shared<RoundingExperiment>(harness_, examination.subject, limits_);
  examination.leniency.excuse = [=](const DifferingElement& element) {
    return experiment->explains(element);
  };
  examination.leniency.reason = [] {
    return "floats differ only by rounding: they agree without fused operations, or vary as much "
           "between runs of the good side";
  };
}

void SanitizerGuard::calibrateOnGoodSide(Examination& original, const Sides& sides,
                                         const std::stop_token& stop) {
  const Outcome& good = sides.good;
  limits_ = sides.attempt.limits;
  if (isInterpreted(original) || good.device != Device::Gpu)
    return;
  findings_ =
      harness_.sanitize(original.subject, original.subject.setup->good, sides.attempt, stop);
  const gpu::Finding& memcheck = findings_->front();
  if (good.cause == kOverrun ||
      (memcheck.kind == Kind::Fault && memcheck.text.starts_with("Invalid"))) {
    const char* rule =
        memcheck.text.find("misaligned") == std::string::npos ? "out-of-bounds" : "misaligned";
    original.accuse(
        {rule,
         fmt::format("{}: {} in the good side's build: {}", original.kernel->subject().fileName,
                     rule, memcheck.kind == Kind::Fault ? memcheck.text : good.details)});
    original.obstacle =
        "only the interpreter can keep a rule firing, and it cannot run this kernel";
    return;
  }
  if (good.finished())
    ignoresFill_ = ignoresFill(original, sides, stop);
  describe(original);
}

void SanitizerGuard::describe(Examination& examination) const {
  if (ignoresFill_ == true && std::ranges::all_of(*findings_, isClean))
    examination.validity = Validity::Sanitized;
  if (ignoresFill_ == false)
    examination.doubt(
        Note::Kind::Doubt,
        "the results change with what lies in shared memory or beside the buffers beforehand, so "
        "the kernel may read memory that it has not written");
  for (const auto& [tool, finding] : llvm::zip(gpu::kSanitizerTools, *findings_))
    if (finding.kind == Kind::Fault)
      examination.doubt(Note::Kind::Doubt,
                        fmt::format("{} doubts the kernel: {}", tool, finding.text));
  if (findings_->front().kind == Kind::NotRun)
    examination.doubt(Note::Kind::Unchecked,
                      "the kernel was not sanitized: " + findings_->front().text);
}

bool SanitizerGuard::admits(Examination& candidate, const std::stop_token& /*stop*/) {
  excuseRounding(candidate);
  return isInterpreted(candidate) ||
         countUnsetRegisters(candidate.kernel->subject()) <= unsetRegisters_;
}

bool SanitizerGuard::confirms(Examination& candidate, const Sides& sides,
                              const std::stop_token& stop) {
  if (isInterpreted(candidate) || !findings_)
    return true;
  describe(candidate);
  if (ignoresFill_ == true && !ignoresFill(candidate, sides, stop))
    return false;
  if (std::ranges::none_of(*findings_, isClean))
    return true;
  const gpu::Findings findings =
      harness_.sanitize(candidate.subject, candidate.subject.setup->good, sides.attempt, stop);
  return std::ranges::equal(*findings_, findings, [](const auto& before, const auto& after) {
    return !isClean(before) || isClean(after);
  });
}

}  // namespace gpu_reduce
