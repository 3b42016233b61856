#include "report/diagnose/source_fix.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/Threading.h>

#include "report/document.h"
#include "support/parallel.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::report {
namespace {

using Rewrites = std::vector<SourceRewrite>;

/// Two calls that open or close at one place are two, which a Combination would take for one.
std::vector<Source> rewritten(const Case& subject, const Rewrites& rewrites) {
  std::map<std::tuple<size_t, size_t, size_t>, std::string> texts;
  for (const SourceRewrite& rewrite : rewrites)
    for (const Patch& patch : rewrite.edit.patches)
      if (std::string& text = texts[{patch.source, patch.begin, patch.end}];
          text != patch.text || !text.ends_with('\n'))
        text += patch.text;
  Edit edit;
  for (const auto& [place, text] : texts)
    edit.patches.push_back({std::get<1>(place), std::get<2>(place), text, std::get<0>(place)});
  return apply(subject, edit).sources;
}

class FixSearch {
 public:
  explicit FixSearch(const Bench& bench) : bench_(bench) {}

  bool isOutOfTime() const { return Clock::now() > deadline_; }

  Result test(const Rewrites& rewrites) const {
    return bench_.testSources(rewritten(bench_.subject(), rewrites), ShortCuts::Builds).first;
  }

  /// Leaves out those with which it does not compile.
  Rewrites usableAmong(const Rewrites& rewrites) const {
    if (test(rewrites).kind != Result::Kind::Unknown)
      return rewrites;
    Rewrites usable;
    if (rewrites.size() > 1 && !isOutOfTime())
      for (const Rewrites& half :
           inParallel(split(rewrites, 2), [&](const Rewrites& some) { return usableAmong(some); }))
        llvm::append_range(usable, half);
    return usable;
  }

  /// Those among them that are needed beside the kept ones. With all, the side is right.
  Rewrites neededAmong(const Rewrites& rewrites, const Rewrites& kept) const {
    if (rewrites.size() == 1 || isOutOfTime())
      return rewrites;
    // Mostly one is enough, and a round takes as long for many parts as for two.
    for (const size_t count :
         std::set<size_t, std::greater<>>{2, std::clamp<size_t>(cores_, 2, rewrites.size())}) {
      const std::vector<Rewrites> parts = split(rewrites, count);
      const std::vector<Result> results =
          inParallel(parts, [&](const Rewrites& part) { return test(joined(part, kept)); });
      for (const auto& [part, result] : llvm::zip(parts, results))
        if (result.right())
          return neededAmong(part, kept);
    }
    const std::vector<Rewrites> halves = split(rewrites, 2);
    const Rewrites first = neededAmong(halves[0], joined(halves[1], kept));
    return joined(first, neededAmong(halves[1], joined(first, kept)));
  }

 private:
  static std::vector<Rewrites> split(const Rewrites& rewrites, size_t count) {
    std::vector<Rewrites> parts(count);
    for (const auto& [index, rewrite] : llvm::enumerate(rewrites))
      parts[index * count / rewrites.size()].push_back(rewrite);
    return parts;
  }

  static Rewrites joined(Rewrites first, const Rewrites& second) {
    llvm::append_range(first, second);
    return first;
  }

  const Bench& bench_;
  size_t cores_ = llvm::hardware_concurrency().compute_thread_count();
  Clock::time_point deadline_ =
      Clock::now() + std::chrono::duration_cast<Clock::duration>(kTimeForFix);
};

std::optional<SourceFix> findFix(const Bench& bench, const std::vector<RewriteKind>& kinds) {
  const Case& subject = bench.subject();
  const FixSearch search(bench);
  for (const RewriteKind& kind : kinds) {
    if (kind.rewrites.empty() || search.isOutOfTime())
      continue;
    const Rewrites usable = search.usableAmong(kind.rewrites);
    if (usable.empty() || !search.test(usable).right())
      continue;
    SourceFix fix{kind.advice, kind.isUsable, search.neededAmong(usable, {}), subject.sources};
    fix.after = rewritten(subject, fix.rewrites);
    const auto [result, time] = bench.testSources(fix.after, ShortCuts::None);
    fix.timeAfter = time;
    fix.timeBefore = bench.failure() == Failure::Results
                         ? bench.testSources(fix.before, ShortCuts::None).second
                         : Seconds();
    if (result.right())
      return fix;
  }
  return std::nullopt;
}

}  // namespace

std::string SourceFix::places() const {
  constexpr size_t kMostNamed = 3;
  llvm::SetVector<std::string, Words, std::set<std::string>> all;
  for (const SourceRewrite& rewrite : rewrites)
    all.insert(rewrite.place);
  Words named = all.getArrayRef().take_front(kMostNamed);
  if (all.size() > kMostNamed)
    named.push_back(fmt::format("{} more lines", all.size() - kMostNamed));
  return listOf(named);
}

std::string SourceFix::patch() const {
  const TemporaryFolder folder;
  std::string text;
  for (const auto& [old, changed] : llvm::zip(before, after)) {
    writeFile(folder / "a", old.asSaved());
    writeFile(folder / "b", changed.asSaved());
    if (old.text != changed.text)
      text += runToEnd(
                  {{"diff", "-u", "--label", "a/" + old.path, "--label", "b/" + old.path, "a", "b"},
                   folder.path()},
                  Seconds(60))
                  .output;
  }
  return text;
}

std::optional<SourceFix> findSourceFix(const Bench& bench, bool mustBeUsable) try {
  std::vector<RewriteKind> kinds = rewritesOf(bench.subject(), bench.stop());
  std::erase_if(kinds, [&](const RewriteKind& kind) { return mustBeUsable && !kind.isUsable; });
  return findFix(bench, kinds);
} catch (const Error&) {
  return std::nullopt;
}

std::optional<SourceFix> findSourceLines(const Bench& original, const Case& reduced) try {
  return findFix(original, {rewritesOfPtx(original.subject(), reduced)});
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace gpu_reduce::report
