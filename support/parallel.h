// Runs a few independent experiments at once.
#pragma once

#include <future>
#include <vector>

namespace gpu_reduce {

/// The results in the order of the items. Each gets a thread, as it mostly waits for a compiler.
template <typename Item, typename Function>
auto inParallel(const std::vector<Item>& items, const Function& function) {
  using Value = std::invoke_result_t<Function, const Item&>;
  std::vector<std::future<Value>> futures;
  futures.reserve(items.size());
  for (const Item& item : items)
    futures.push_back(std::async(std::launch::async, [&] { return function(item); }));
  std::vector<Value> values;
  values.reserve(items.size());
  for (std::future<Value>& future : futures)
    values.push_back(future.get());
  return values;
}

}  // namespace gpu_reduce
