#include "oracles/execution/gpu/fixed_memory.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <vector>

namespace gpu_reduce::gpu {
namespace {

using Span = std::pair<uint64_t, uint64_t>;

/// The driver maps memory in pages, and reserves addresses in larger steps.
constexpr uint64_t kPage = 2 << 20, kReservation = 32 << 20;

std::vector<Span> spansOf(const Launch& launch, uint64_t step) {
  std::vector<Span> all, joined;
  for (const Argument& argument : launch.arguments)
    if (argument.address != 0 && argument.bytes.size() > 0)
      all.emplace_back(llvm::alignDown(argument.address, step),
                       llvm::alignTo(argument.address + argument.bytes.size(), step));
  llvm::sort(all);
  for (const auto& [begin, end] : all) {
    if (joined.empty() || begin > joined.back().second)
      joined.emplace_back(begin, end);
    joined.back().second = std::max(joined.back().second, end);
  }
  return joined;
}

}  // namespace

std::vector<Span> reservationsFor(const Launch& launch) { return spansOf(launch, kReservation); }

bool FixedMemory::map(const Launch& launch, uint8_t fill) {
  const std::vector<Span> reservations = reservationsFor(launch), pages = spansOf(launch, kPage);
  if (!llvm::equal(llvm::make_first_range(reserved_), reservations)) {
    mapped_.clear();
    reserved_.clear();
  }
  std::erase_if(mapped_,
                [&](const auto& entry) { return !llvm::is_contained(pages, entry.first); });

  for (const Span& span : reservations) {
    if (reserved_.contains(span))
      continue;
    const uint64_t size = span.second - span.first;
    cuda::Address given = 0;
    driver_.check(driver_.cuMemAddressReserve(&given, size, 0, span.first, 0));
    reserved_[span] = {nullptr, [=, this](void*) { driver_.cuMemAddressFree(given, size); }};
    if (given != span.first)
      return false;
  }
  for (const Span& span : pages) {
    const uint64_t begin = span.first, size = span.second - begin;
    if (!mapped_.contains(span)) {
      const cuda::AllocationProperties properties;
      const cuda::AccessDescription access;
      uint64_t memory = 0;
      driver_.check(driver_.cuMemCreate(&memory, size, &properties, 0));
      const cuda::Result result = driver_.cuMemMap(begin, size, 0, memory, 0);
      driver_.cuMemRelease(memory);  // It lasts for as long as it is mapped.
      driver_.check(result);
      mapped_[span] = {nullptr, [=, this](void*) { driver_.cuMemUnmap(begin, size); }};
      driver_.check(driver_.cuMemSetAccess(begin, size, &access, 1));
    }
    driver_.check(driver_.cuMemsetD8_v2(begin, fill, size));
  }
  return true;
}

}  // namespace gpu_reduce::gpu
