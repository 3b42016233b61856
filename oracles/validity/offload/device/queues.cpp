#include "oracles/validity/offload/device/queues.h"

#include <algorithm>

namespace gpu_reduce::offload {

void Queues::learn(int queue, int from) {
  for (const auto& [other, task] : known_[from])
    known_[queue][other] = std::max(known_[queue][other], task);
}

void Queues::begin(const Order& order, Site directive) {
  current_ = order.queue;
  learn(current_, kSynchronous);
  for (const int awaited : order.waits)
    for (const auto& [queue, knowledge] : known_)
      if (awaited == queue || awaited == kAllQueues)
        learn(current_, queue);
  if (current_ == kSynchronous)
    return;
  known_[current_][current_] = tasks_.size();
  tasks_.push_back({current_, directive});
}

bool Queues::isDone(Task task) {
  return task == 0 || tasks_[task].queue == current_ ||
         task <= known_[current_][tasks_[task].queue];
}

bool Queues::isBusy(int queue) {
  Knowledge& ofHost = known_[kSynchronous];
  return std::ranges::any_of(known_, [&](auto& entry) {
    auto& [other, knowledge] = entry;
    return (other == queue || queue == kAllQueues) && knowledge[other] > ofHost[other];
  });
}

void Queues::observe(const Access& access, Place place) {
  const auto check = [&](Cell& cell, Bytes) {
    if (!access.isAtomic && !isDone(cell.write))
      log_.add({Event::Kind::Unordered, access.site, tasks_[cell.write].directive});
    else if (!access.isAtomic && access.isWrite && !isDone(cell.read))
      log_.add({place == Host ? Event::Kind::Overtaken : Event::Kind::Unordered, access.site,
                tasks_[cell.read].directive});
    if (current_ != kSynchronous)
      (access.isWrite ? cell.write : cell.read) = tasks_.size() - 1;
  };
  if (current_ == kSynchronous)
    shadows_[place].forEachKnown(access.bytes, check);
  else
    shadows_[place].forEach(access.bytes, check);
}

void Queues::forget(Bytes bytes, Place place) { shadows_[place].clear(bytes); }

}  // namespace gpu_reduce::offload
