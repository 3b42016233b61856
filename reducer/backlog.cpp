#include "reducer/backlog.h"

#include <algorithm>

#include "support/wire.h"

namespace gpu_reduce {
namespace {

/// As far as its line goes, within this many bytes.
constexpr size_t kContext = 80;

}  // namespace

void Backlog::reset(const Case& current, uint64_t units) {
  current_ = current;
  held_.clear();
  if (units <= unitsAtPardon_ / 2) {
    failures_.clear();
    unitsAtPardon_ = units;
  }
}

Hash Backlog::keyOf(const Proposal& proposal) const {
  const Edit& edit = proposal.edit;
  Hasher key;
  key.add(proposal.pass);
  for (const Patch& patch : edit.patches) {
    const std::string_view text = current_.sources[patch.source].text.view();
    const size_t reach = std::min(patch.begin, kContext);
    const std::string_view before = text.substr(patch.begin - reach, reach),
                           after = text.substr(std::min(patch.end, text.size()), kContext);
    key.add(before.substr(before.rfind('\n') + 1)).add(after.substr(0, after.find('\n')));
    key.add(text.substr(patch.begin, patch.end - patch.begin)).add(patch.text);
  }
  key.add(edit.grid.value_or(Dim3()).volume()).add(edit.block.value_or(Dim3()).volume());
  key.add(edit.sharedBytes.value_or(0));
  for (const auto& [position, argument] : edit.arguments) {
    key.add(position).add(argument ? argument->bytes.hash() : Hash());
    if (argument && !argument->tensorMaps.empty())
      key.add(wire::encoded(argument->tensorMaps));
  }
  for (const size_t source : edit.droppedSources)
    key.add(source);
  return key.finish();
}

std::optional<Proposal> Backlog::next(Schedule& schedule) {
  while (std::optional<Proposal> proposal = schedule.next()) {
    if (proposal->isUrgent || !failures_.contains(keyOf(*proposal)))
      return proposal;
    held_.push_back(std::move(*proposal));
  }
  if (held_.empty() || !schedule.exhausted())
    return std::nullopt;
  Proposal oldest = std::move(held_.front());
  held_.pop_front();
  return oldest;
}

}  // namespace gpu_reduce
