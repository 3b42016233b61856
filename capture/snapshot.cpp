#include "capture/snapshot.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <bit>

#include "capture/tensor_maps.h"
#include "oracles/execution/interpreted.h"
#include "oracles/execution/symbols.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

/// An allocation may be a pool of gigabytes, so a large one is copied in windows that grow with the
/// need. They are whole pages of the device, and a replay faults beyond them.
constexpr uint64_t kDevicePage = 2 << 20, kSmallAllocation = 32 << 20, kLargeBuffer = 256 << 20;
constexpr uint64_t kMostFetched = uint64_t{4} << 30;

/// Strings and tables of functions work only where the replay's driver puts them.
bool isCompilers(std::string_view name) {
  return name.starts_with("$") || name.starts_with("_$") || name.starts_with("_ZTV") ||
         name.starts_with("__unnamed") || name.starts_with("__cudart") || name.starts_with(".") ||
         name.starts_with("__nv_reserved");
}

}  // namespace

Snapshot::Snapshot(const PausedLaunch& paused, const Kernel* kernel)
    : paused_(paused),
      launch_{.kernel = paused.kernel,
              .grid = paused.grid,
              .block = paused.block,
              .sharedBytes = paused.sharedBytes,
              .isCooperative = paused.kind == Announcement::Kind::Cooperative,
              .limits = {paused.limits[0], paused.limits[1], paused.limits[2]},
              .cluster = paused.cluster},
      reach_(kDevicePage) {
  readParameters(kernel);
}

void Snapshot::readMemory(const Kernel* kernel, std::string_view cubin) {
  const std::string maps = paused_.ask({Question::Kind::TensorMaps}, {});
  for (size_t at = 0; at < maps.size(); at += sizeof(EncodedTensorMap))
    tensorMaps_.push_back(unpack<EncodedTensorMap>(maps, at));
  for (const std::string& name : kernel ? kernel->variables() : Symbols(cubin).variables)
    if (!isCompilers(name))
      readVariable(name);
  for (const Argument& argument : launch_.arguments)
    scan(argument.bytes.view(), /*isSuspicious=*/argument.bytes.size() > 4096);
  fetch();
}

void Snapshot::readParameters(const Kernel* kernel) {
  uint64_t end = 0;
  for (uint32_t position = 0; !kernel || position < kernel->function.parameters.size();
       ++position) {
    const ptx::Variable parameter =
        kernel ? kernel->parameter(position) : ptx::Variable{.elements = 0};
    // The .align of a pointer is that of its target.
    const uint64_t begin =
        kernel ? llvm::alignTo(end, parameter.isArray ? parameter.alignment : parameter.bytes())
               : 0;
    end = begin + parameter.bytes();
    std::string bytes = paused_.ask({Question::Kind::Parameter, position, {begin, end}}, {});
    if (bytes.empty() && kernel)
      throw Error("the application passes nothing for {}", parameter.name);
    if (bytes.empty())
      return;
    launch_.arguments.push_back(
        scalarFor(kernel ? parameter : ptx::Variable{.isArray = !std::has_single_bit(bytes.size())},
                  std::move(bytes)));
  }
}

void Snapshot::readVariable(const std::string& name) {
  const auto range = unpack<Range>(paused_.ask({Question::Kind::Variable}, name));
  if (range.empty())
    return;
  variables_[range.begin] = launch_.arguments.size();
  launch_.arguments.push_back({.isBuffer = true,
                               .type = range.size() % 4 == 0 ? Element::U32 : Element::U8,
                               .bytes = download(range),
                               .role = Argument::Role::Variable,
                               .variable = name});
}

Range Snapshot::allocationAt(uint64_t address) {
  constexpr size_t kMostMisses = 4096;
  if (const auto known = allocations_.upper_bound(address);
      known != allocations_.end() && known->second.contains(address))
    return known->second;
  if (emptyPages_.contains(address / kDevicePage) || emptyPages_.size() > kMostMisses)
    return {};
  const auto found =
      unpack<Range>(paused_.ask({Question::Kind::Allocation, 0, {address, address}}, {}));
  if (!found.empty())
    allocations_[found.end] = found;
  // Small allocations share a page, and leave gaps in it.
  else if (const uint64_t page = llvm::alignDown(address, kDevicePage);
           page == address || allocationAt(page).empty())
    emptyPages_.insert(address / kDevicePage);
  return found;
}

/// In bulk data only a word that is near a known address is worth a question.
void Snapshot::scan(std::string_view bytes, bool isSuspicious) {
  constexpr uint64_t kNear = uint64_t{1} << 40;
  const uint64_t known = !pointers_.empty()   ? *pointers_.begin()
                         : variables_.empty() ? 0
                                              : variables_.begin()->first;
  for (size_t offset = 0; offset + kPointerSize <= bytes.size(); offset += kPointerSize) {
    const auto word = unpack<uint64_t>(bytes, offset);
    const auto variable = variables_.upper_bound(word);
    const bool isOfVariable = variable != variables_.begin() &&
                              word - std::prev(variable)->first <=
                                  launch_.arguments[std::prev(variable)->second].bytes.size();
    if (word >> 32 == 0 || word >> 57 != 0 || isOfVariable ||
        (isSuspicious && word + kNear - known > 2 * kNear))
      continue;
    if (!allocationAt(word).empty())
      pointers_.insert(word);
    else if (!allocationAt(word - 1).empty())
      pointers_.insert(word - 1);
  }
}

Blob Snapshot::download(Range range) const {
  std::string bytes = paused_.ask({Question::Kind::Memory, 0, range}, {});
  if (bytes.size() != range.size())
    throw Error("the memory at {:#x} cannot be read; an earlier kernel may have faulted",
                range.begin);
  return Blob(std::move(bytes));
}

bool Snapshot::fetch() {
  std::vector<Range> windows;
  Range last;
  uint64_t total = 0;
  for (const uint64_t pointer : pointers_) {
    const Range allocation = allocationAt(pointer);
    const uint64_t page = llvm::alignDown(pointer, kDevicePage);
    const bool isWhole =
        allocation.size() <= (pointer == allocation.begin ? kLargeBuffer : kSmallAllocation);
    const Range window =
        isWhole ? allocation
                : Range{std::max(allocation.begin, page - llvm::alignDown(reach_ / 8, kDevicePage)),
                        std::min(allocation.end, page + kDevicePage + reach_)};
    if (std::exchange(last, allocation) != allocation || window.begin > windows.back().end)
      windows.push_back(window);
    windows.back().end = std::max(windows.back().end, window.end);
  }
  for (const Range window : windows)
    total += window.size();
  if (total > kMostFetched)
    throw Error("it reaches more than {} GiB of memory; give the application a smaller problem",
                kMostFetched >> 30);
  if (llvm::equal(windows, llvm::make_first_range(memory_)))
    return false;
  std::map<Range, Blob> old = std::exchange(memory_, {});
  for (const Range window : windows)
    memory_[window] = old.contains(window) ? old[window] : download(window);
  return true;
}

bool Snapshot::widen() {
  bool hasMore = false;
  for (std::set<Range> scanned; scanned.size() < memory_.size(); hasMore |= fetch()) {
    for (const auto& [window, bytes] : memory_)
      if (scanned.insert(window).second)
        scan(bytes.view(), /*isSuspicious=*/true);
  }
  if (hasMore)
    return true;
  reach_ *= 8;
  return fetch();
}

Launch Snapshot::launch() const {
  Launch launch = launch_;
  for (const auto& [window, bytes] : memory_)
    launch.arguments.push_back({.isBuffer = true,
                                .type = window.size() % 4 == 0 ? Element::U32 : Element::U8,
                                .bytes = bytes,
                                .role = Argument::Role::Memory,
                                .address = window.begin});
  launch.findPointers(variables_);
  describeTensorMaps(launch, tensorMaps_);
  return launch;
}

}  // namespace gpu_reduce::capture
