#include "report/render/report.h"

#include <llvm/ADT/STLExtras.h>
#include <spdlog/spdlog.h>

#include "oracles/toolchain/needs.h"
#include "report/render/forms.h"
#include "support/cancellation.h"
#include "support/error.h"
#include "support/parallel.h"

namespace gpu_reduce::report {
namespace {

constexpr size_t kMostWorkarounds = 3;

/// This can take minutes, and the report is of use without it.
std::optional<SourceFix> awaitFix(const Bench& unreduced, const Case& reduced) try {
  constexpr Seconds kQuietTime{3};
  std::future<std::optional<SourceFix>> fix = std::async(std::launch::async, [&] {
    return unreduced.subject().sources[0].is(Lang::Ptx)
               ? findSourceLines(unreduced, reduced)
               : findSourceFix(unreduced, /*mustBeUsable=*/true);
  });
  if (fix.wait_for(kQuietTime) == std::future_status::timeout)
    spdlog::info(
        "looking for a change to your source that avoids the bug, for up to {:.0f} s; Ctrl-C "
        "writes the report without it",
        kTimeForFix.count());
  return fix.get();
} catch (const Cancelled&) {
  return std::nullopt;
}

/// The unreduced case, on which workarounds and rewrites of the source are tried.
struct Original {
  Original(const Request& request, Wrong wrong, const std::stop_token& stop) {
    if (!request.original)
      return;
    try {
      judge.emplace(
          *request.original,
          JudgeOptions{.allowUndefined = true, .gpus = request.judging.gpus, .skipsChecks = true});
      if (judge->judge(stop).rate.shown > 0)
        bench.emplace(*judge, wrong, stop);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the report says it was not tried.
    }
  }

  Result test(const Variant& fix) const {
    const std::optional<Side> side = bench ? fix.change.appliedTo(bench->suspect()) : std::nullopt;
    return side ? bench->test(*side) : Result();
  }

  std::optional<Judge> judge;
  std::optional<Bench> bench;  ///< If it shows the bug here.
};

std::vector<Variant> bestWorkarounds(const Findings& findings) {
  std::vector<Variant> fixes = workaroundsAmong(findings.variants, findings.blame);
  if (fixes.size() > kMostWorkarounds)  // The last is the surest.
    fixes.erase(fixes.begin() + kMostWorkarounds - 1, fixes.end() - 1);
  return fixes;
}

std::string patchOf(const SourceFix& fix, const Bench& bench) {
  const bool isTimed = fix.timeBefore > Seconds() && fix.timeAfter > Seconds() &&
                       bench.actual().device != Device::Interpreter;
  return fmt::format("To avoid the bug, {} at {}.{}\n\n{}", fix.advice, fix.places(),
                     isTimed
                         ? fmt::format(" One run of the {} took {} with that, and {} without.",
                                       bench.subject().launch ? "kernel" : "program",
                                       describeTime(fix.timeAfter), describeTime(fix.timeBefore))
                         : "",
                     fix.patch());
}

}  // namespace

Report reportOn(Judge& judge, const Request& request, const std::stop_token& stop) {
  const Identity identity = Identity::ours();
  std::future<Machine> machine = std::async(std::launch::async, describeMachine, stop);
  const Wrong wrong = judge.judgementOnOriginal().suspect;
  Bench bench(judge, wrong, stop);
  std::future<Reproducer> reproducer = std::async(std::launch::async, [&] {
    const Reads reads = judge.filesReadBy(bench.subject(), stop);
    const auto make = [&](LookedAt lookedAt) {
      return makeReproducer(bench, identity.hide(withOnly(bench.subject(), reads, lookedAt)),
                            identity);
    };
    const Reproducer least = make(LookedAt::Dropped);
    return least.proof != Reproducer::Proof::NotShown || reads.lookedAt.empty()
               ? least
               : make(LookedAt::Emptied);
  });
  Facts facts{bench, investigate(bench, request.compilers)};
  if (bench.isProven())
    facts.evidence = gatherEvidence(bench, facts.findings);
  const Original original(request, wrong, stop);
  facts.workarounds = inParallel(bestWorkarounds(facts.findings), [&](const Variant& fix) {
    return request.original ? Workaround{fix, original.test(fix)} : Workaround{fix};
  });
  facts.reproducer = reproducer.get();
  facts.machine = machine.get();
  // This comes last, as Ctrl-C may end it.
  if (bench.isProven() && (original.bench || !request.original))
    facts.fix = awaitFix(original.bench ? *original.bench : bench, bench.subject());

  const Vendor vendor = request.vendor.value_or(facts.findings.blame.vendor);
  Form form = fillInForm(facts, vendor);
  for (const Source& file : facts.evidence.files)
    form.files[file.path] = {file.text};
  Files files = facts.reproducer.files;
  for (const auto& [name, file] : form.files)
    files.emplace(name, File{Blob(identity.hide(
                            identity.withoutFolder(file.content.view(), *bench.subject().setup)))});
  return {files, form.title,
          llvm::StringRef(describeRange(facts.findings.variants.versions) + " " +
                          describeWorkarounds(facts) + " " + describeOrigin(facts))
                  .trim()
                  .str() +
              "\n" + describeProof(facts.reproducer),
          vendor, facts.fix && facts.fix->isUsable ? patchOf(*facts.fix, bench) : ""};
}

}  // namespace gpu_reduce::report
