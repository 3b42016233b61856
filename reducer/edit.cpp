#include "reducer/edit.h"

#include <algorithm>
#include <numeric>

namespace gpu_reduce {
namespace {

template <typename T>
bool disagree(const std::optional<T>& a, const std::optional<T>& b) {
  return a && b && *a != *b;
}

bool swallows(const Patch& outer, const Patch& inner) {
  return outer.text.empty() && inner.text.empty() && outer.begin <= inner.begin &&
         inner.end <= outer.end;
}

void addLaunchChanges(Edit& edit, const Edit& other) {
  edit.grid = other.grid ? other.grid : edit.grid;
  edit.block = other.block ? other.block : edit.block;
  edit.sharedBytes = other.sharedBytes ? other.sharedBytes : edit.sharedBytes;
  edit.arguments.insert(other.arguments.begin(), other.arguments.end());
  edit.droppedSources.insert(other.droppedSources.begin(), other.droppedSources.end());
}

Blob patched(const Blob& original, size_t source, const std::vector<Patch>& patches) {
  std::string text;
  size_t copied = 0;
  bool changed = false;
  for (const Patch& patch : patches) {
    if (patch.source != source)
      continue;
    text += original.view().substr(copied, patch.begin - copied);
    text += patch.text;
    copied = patch.end;
    changed = true;
  }
  return changed ? Blob(std::move(text.append(original.view().substr(copied)))) : original;
}

Launch changed(Launch launch, const Edit& edit) {
  launch.grid = edit.grid.value_or(launch.grid);
  // Clusters shrink with their grid.
  launch.cluster = {std::gcd(launch.cluster.x, launch.grid.x),
                    std::gcd(launch.cluster.y, launch.grid.y),
                    std::gcd(launch.cluster.z, launch.grid.z)};
  launch.block = edit.block.value_or(launch.block);
  launch.sharedBytes = edit.sharedBytes.value_or(launch.sharedBytes);

  const size_t count = launch.arguments.size();
  std::set<size_t> dropped;
  for (const auto& [position, argument] : edit.arguments) {
    if (argument)
      launch.arguments.at(position) = *argument;
    else
      dropped.insert(position);
  }
  for (const Patch& patch : edit.patches)
    if (patch.argument)
      launch.arguments.push_back(*patch.argument);
  if (!edit.arguments.empty() || launch.arguments.size() > count) {
    launch.remove(dropped);
    launch.normalise();
  }
  return launch;
}

}  // namespace

bool Patch::operator==(const Patch& other) const {
  return std::tie(begin, end, text, source) ==
             std::tie(other.begin, other.end, other.text, other.source) &&
         (argument && other.argument ? *argument == *other.argument : argument == other.argument);
}

Edit& Edit::operator+=(const Edit& other) {
  patches.insert(patches.end(), other.patches.begin(), other.patches.end());
  addLaunchChanges(*this, other);
  return *this;
}

size_t Edit::weight() const {
  size_t removed = 1;
  for (const Patch& patch : patches)
    removed += patch.end - patch.begin;
  return removed;
}

bool Combination::conflictsWith(const Patch& patch) const {
  const Position begin{patch.source, patch.begin}, end{patch.source, patch.end};
  if (const auto inside = insertions_.upper_bound(begin);
      inside != insertions_.end() && inside->first < end)
    return true;
  // Walk back over the replacements that start before this patch ends and end after it starts.
  for (auto next = replacements_.lower_bound(end); next != replacements_.begin();) {
    const Patch& other = (--next)->second;
    if (other.source != patch.source || other.end <= patch.begin)
      break;
    if (other != patch && !swallows(other, patch) && !swallows(patch, other))
      return true;
  }
  return false;
}

bool Combination::conflictsWith(const Edit& edit) const {
  const auto disagrees = [&](const auto& change) {
    const auto known = launch_.arguments.find(change.first);
    return known != launch_.arguments.end() && known->second != change.second;
  };
  return disagree(edit.grid, launch_.grid) || disagree(edit.block, launch_.block) ||
         disagree(edit.sharedBytes, launch_.sharedBytes) ||
         std::ranges::any_of(edit.arguments, disagrees) ||
         std::ranges::any_of(edit.patches, [&](const Patch& p) { return conflictsWith(p); });
}

void Combination::add(const Patch& patch) {
  const Position begin{patch.source, patch.begin}, end{patch.source, patch.end};
  if (patch.begin == patch.end) {
    if (!patch.text.empty() && inserted_.emplace(begin, patch.text).second)
      insertions_.emplace(begin, patch);
    return;
  }
  if (const auto after = replacements_.upper_bound(begin); after != replacements_.begin()) {
    const Patch& before = std::prev(after)->second;
    if (before.source == patch.source && before.end >= patch.end)
      return;
  }
  replacements_.erase(replacements_.lower_bound(begin), replacements_.lower_bound(end));
  replacements_.emplace(begin, patch);
}

bool Combination::add(const Edit& edit) {
  if (conflictsWith(edit))
    return false;
  for (const Patch& patch : edit.patches)
    if (!conflictsWith(patch))
      add(patch);
  addLaunchChanges(launch_, edit);
  return true;
}

Edit Combination::merged() const {
  Edit edit = launch_;
  auto insertion = insertions_.begin();
  for (const auto& [position, replacement] : replacements_) {
    for (; insertion != insertions_.end() && insertion->first <= position; ++insertion)
      edit.patches.push_back(insertion->second);
    edit.patches.push_back(replacement);
  }
  for (; insertion != insertions_.end(); ++insertion)
    edit.patches.push_back(insertion->second);
  return edit;
}

Case apply(const Case& original, const Edit& edit) {
  const Edit ordered = Combination(edit).merged();
  Case result{.setup = original.setup};
  for (size_t i = 0; i < original.sources.size(); ++i) {
    if (ordered.droppedSources.contains(i))
      continue;
    Source& source = result.sources.emplace_back(original.sources[i]);
    source.text = patched(source.text, i, ordered.patches);
  }
  if (original.launch)
    result.launch = changed(*original.launch, ordered);
  return result;
}

}  // namespace gpu_reduce
