#include "oracles/trim/trimmer.h"

#include <llvm/ADT/STLExtras.h>

#include "oracles/toolchain/intake.h"
#include "oracles/toolchain/needs.h"
#include "oracles/toolchain/plain.h"
#include "oracles/trim/items.h"
#include "oracles/trim/symbols.h"
#include "reducer/case_reader.h"
#include "reducer/case_writer.h"
#include "reducer/privacy.h"
#include "support/cancellation.h"
#include "support/error.h"
#include "support/parallel.h"

namespace gpu_reduce {
namespace {

using Items = std::vector<Item>;

bool hasSameTree(const Case& a, const Case& b) {
  return a.sources == b.sources && a.setup->included == b.setup->included &&
         a.setup->invocation.files == b.setup->invocation.files &&
         a.setup->directory == b.setup->directory;
}

/// What only one side has is likely to be why the sides differ, so it is not tried with the rest.
std::vector<Items> firstGroupsOf(const Case& subject) {
  std::vector<Items> groups(2);
  for (const Item& item : itemsOf(subject))
    groups[item.isOfBoth() ? 0 : 1].push_back(item);
  std::erase_if(groups, std::mem_fn(&Items::empty));
  return groups;
}

}  // namespace

bool Trimmer::counted(bool won) const {
  options_.onTest(won);
  return won;
}

bool Trimmer::accepts(const Case& candidate, const std::stop_token& stop) const try {
  return counted(judge_.test(candidate, stop) && judge_.confirm(candidate, stop));
} catch (const Error&) {
  return counted(false);
}

bool Trimmer::standsAlone(const Case& candidate, const std::stop_token& stop) const try {
  const TemporaryFolder folder;
  writeFiles(folder / "case", filesOf(judge_.standingAlone(candidate)));
  return counted(judge_.test(takeIn(readCase({{folder / "case"}}), options_.judging, stop), stop));
} catch (const Error&) {
  return counted(false);
}

Case Trimmer::plainest(Case current, const std::stop_token& stop) const {
  // A build for many GPUs is slow, so the line for one is tried first.
  std::vector<Case> candidates;
  for (const Case& plain : withoutBuilds(current)) {
    if (const std::optional<Case> one = forOneGpu(plain))
      candidates.push_back(*one);
    candidates.push_back(plain);
  }
  if (const std::optional<Case> one = forOneGpu(current))
    candidates.push_back(*one);
  for (const Case& candidate : candidates)
    if (Case plain = withNewCommands(candidate, stop); accepts(plain, stop))
      return plain;
  return current;
}

Case Trimmer::cheapestToBuild(Case current, const std::stop_token& stop) const {
  const std::string& complaint = judge_.trialOfOriginal().bad.details;
  Case alone = current;
  std::erase_if(alone.sources, [&](const Source& source) {
    return source.isUnit() && source.isCFamily() &&
           complaint.find(fs::path(source.path).filename(), complaint.find('\n')) ==
               std::string::npos;
  });
  if (!alone.sources.empty() && alone.sources.size() < current.sources.size() &&
      accepts(alone, stop))
    current = alone;
  for (const Case& candidate : stoppingEarlier(current))
    if (Case stopped = withNewCommands(candidate, stop); accepts(stopped, stop))
      return stopped;
  return current;
}

/// Whole groups, then their halves, and so on. The groups of a round are tested side by side.
void Trimmer::removeItems(Case& current, const std::stop_token& stop) const {
  const auto isNeedless = [&](const Items& group) {
    try {
      const Case candidate = withNewCommands(without(current, group), stop);
      // What only one side loses may make the sides differ in a new way.
      return counted(judge_.test(candidate, stop) &&
                     (llvm::all_of(group, std::mem_fn(&Item::isOfBoth)) ||
                      judge_.runsAlike(candidate, current, stop)));
    } catch (const Error&) {
      return counted(false);
    }
  };
  std::vector<Items> groups = firstGroupsOf(current);
  while (!groups.empty()) {
    const std::vector<Items> round(groups.begin(),
                                   groups.begin() + std::min<size_t>(groups.size(), options_.jobs));
    groups.erase(groups.begin(), groups.begin() + round.size());
    bool hasChanged = false;
    for (const auto& [group, won] :
         llvm::zip(round,
                   inParallel(round, [&](const Items& some) -> int { return isNeedless(some); }))) {
      if (won != 0 && (!hasChanged || isNeedless(group))) {
        current = withNewCommands(without(current, group), stop);
        hasChanged = true;
      } else if (group.size() > 1) {
        const auto middle = group.begin() + group.size() / 2;
        llvm::append_values(groups, Items(group.begin(), middle), Items(middle, group.end()));
      }
    }
  }
}

Case Trimmer::withoutNeedless(Case current, const std::stop_token& stop) const {
  try {
    for (const Case& renamed : withShortNames(current)) {
      if (accepts(renamed, stop)) {
        current = renamed;
        break;
      }
    }
    if (const std::optional<Case> bare = withoutWrappers(current))
      if (Case candidate = withNewCommands(*bare, stop); accepts(candidate, stop))
        current = std::move(candidate);
    Case trimmed = current;
    removeItems(trimmed, stop);
    if (trimmed.setup != current.setup &&
        (hasSameTree(trimmed, current) || standsAlone(trimmed, stop)) &&
        judge_.confirm(trimmed, stop))
      current = std::move(trimmed);
  } catch (const Cancelled&) {
    return current;
  }
  return current;
}

Case Trimmer::fitToSend(const Case& current, const std::stop_token& stop) const {
  const Reads reads = judge_.filesReadBy(current, stop);
  std::vector<Case> candidates;
  for (const LookedAt lookedAt : {LookedAt::Dropped, LookedAt::Emptied, LookedAt::Kept})
    candidates.push_back(withOnly(current, reads, lookedAt));
  candidates.insert(candidates.begin(), withLowestTop(candidates[0]));
  Setup whole = *current.setup;
  whole.tools = candidates[0].setup->tools;
  Case best = current.with(std::move(whole));
  for (const auto& [index, candidate] : llvm::enumerate(candidates)) {
    const bool isNew = index == 0 || !hasSameTree(candidate, candidates[index - 1]);
    if (isNew && (hasSameTree(candidate, current) || standsAlone(candidate, stop))) {
      best = candidate;
      break;
    }
  }

  Case hidden = Identity::ours().hide(best);
  if (hasSameTree(hidden, best) && hidden.setup->tools == best.setup->tools)
    return best;
  if (standsAlone(hidden, stop))
    return hidden;
  // A script may need the path that it holds, where the sources do not.
  Setup withOwnTools = *hidden.setup;
  withOwnTools.tools = best.setup->tools;
  const Case partly = hidden.with(std::move(withOwnTools));
  return !hasSameTree(partly, best) && standsAlone(partly, stop) ? partly : best;
}

}  // namespace gpu_reduce
