#include "oracles/validity/host/runtime/device.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/wire.h"

namespace gpu_reduce::runtime {
namespace {

/// Never destroyed, since the program's own destructors may need it.
template <typename T>
T& lasting() {
  static auto* const instance = new T;
  return *instance;
}

}  // namespace

Access::Access() : lock_(lasting<std::recursive_mutex>()) {}

Device* Access::operator->() const { return &lasting<Device>(); }

Reply Device::ask(const Request& request) const {
  std::string message = wire::encoded(wire::encoded(request));
  std::fwrite(message.data(), 1, message.size(), requests_);
  std::fflush(requests_);
  uint64_t size = 0;
  if (std::fread(&size, sizeof size, 1, replies_) != 1 || size == 0)
    _exit(EXIT_FAILURE);
  message.resize(size);
  if (std::fread(message.data(), 1, size, replies_) != size)
    _exit(EXIT_FAILURE);
  return wire::decoded<Reply>(std::string_view(message));
}

void Device::giveUp(const std::string& reason) const {
  ask({.kind = Request::Kind::GiveUp, .name = reason});
  _exit(EXIT_FAILURE);
}

void* Device::allocate(size_t size, bool hostMayTouch) {
  constexpr uint64_t kAlignment = 256, kGap = 1 << 16;
  void* bytes = nullptr;
  if (posix_memalign(&bytes, kAlignment, size) != 0)
    giveUp("it allocates more memory than the host has");
  std::memset(bytes, static_cast<int>(std::strtol(std::getenv(kFill), nullptr, 10)), size);
  const uint64_t address =
      hostMayTouch ? reinterpret_cast<uintptr_t>(bytes)
                   : std::exchange(nextAddress_, nextAddress_ + (size / kGap + 2) * kGap);
  allocations_[address] = {static_cast<char*>(bytes), size};
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr): the device's.
}

void Device::release(void* address, bool isOwn) {
  const auto entry = allocations_.extract(reinterpret_cast<uintptr_t>(address));
  if (address && !entry)
    giveUp("it frees what the runtime did not allocate");
  if (entry && isOwn)
    std::free(entry.mapped().bytes);
}

const std::pair<const uint64_t, Allocation>* Device::find(uint64_t address) const {
  auto entry = allocations_.upper_bound(address);
  if (entry == allocations_.begin())
    return nullptr;
  --entry;
  return address <= entry->first + entry->second.size ? &*entry : nullptr;
}

char* Device::resolve(const void* pointer, size_t size) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const auto* entry = find(address);
  if (!entry || size > entry->first + entry->second.size - address)
    giveUp("it copies or sets memory outside of what it allocated");
  return entry->second.bytes + (address - entry->first);
}

char* Device::addressOf(Symbol& variable) {
  if (variable.address == 0) {
    const std::string start = ask({Request::Kind::Variable, variable.unit, variable.name}).bytes;
    if (start.empty())
      return nullptr;
    variable.address = reinterpret_cast<uintptr_t>(allocate(start.size(), /*hostMayTouch=*/false));
    Allocation& allocation = allocations_[variable.address];
    start.copy(allocation.bytes, start.size());
    allocation.unit = variable.unit;
    allocation.variable = variable.name;
  }
  return reinterpret_cast<char*>(variable.address);  // NOLINT(performance-no-int-to-ptr)
}

/// Any word that could be a pointer counts as one.
std::vector<Region> Device::reachedBy(const Request& launch) const {
  std::vector<uint64_t> reached;
  std::set<uint64_t> known;
  const auto reach = [&](uint64_t address) {
    if (const auto* entry = address >> 32 != 0 && address >> 48 == 0 ? find(address) : nullptr;
        entry && known.insert(entry->first).second)
      reached.push_back(entry->first);
  };
  const auto scan = [&](std::string_view bytes) {
    for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
      std::memcpy(&word, bytes.data(), sizeof word);
      reach(word);
    }
  };
  std::ranges::for_each(launch.parameters, scan);
  for (auto entry = allocations_.begin(); reachesAll && entry != allocations_.end(); ++entry)
    reach(entry->first);
  for (const auto& [shadow, variable] : variables)
    if (variable.unit == launch.unit)
      reach(variable.address);

  std::vector<Region> regions;
  while (regions.size() < reached.size()) {
    const uint64_t address = reached[regions.size()];
    const Allocation& allocation = allocations_.at(address);
    regions.push_back({address,
                       allocation.unit == launch.unit ? allocation.variable : "",
                       {allocation.bytes, allocation.size}});
    scan(regions.back().bytes);
  }
  return regions;
}

void Device::launch(const void* stub, Geometry geometry, void** arguments, Stream stream) {
  geometry.heapBytes = heapBytes;
  Request request{Request::Kind::Describe, kernels[stub].unit, kernels[stub].name, geometry};
  for (const uint64_t size : ask(request).parameterSizes)
    request.parameters.emplace_back(static_cast<const char*>(*arguments++), size);
  for (auto& [shadow, variable] : variables)
    if (variable.unit == request.unit && !variable.isConstant)
      addressOf(variable);

  request.kind = Request::Kind::Launch;
  enqueue(stream, [this, request] {
    Request launch = request;
    launch.memory = reachedBy(launch);
    const Reply reply = ask(launch);
    std::fwrite(reply.bytes.data(), 1, reply.bytes.size(), stdout);
    for (size_t i = 0; i < launch.memory.size(); ++i)
      for (const auto& [offset, bytes] : reply.changes[i])
        bytes.copy(allocations_.at(launch.memory[i].address).bytes + offset, bytes.size());
  });
}

void Device::enqueue(Stream stream, std::function<void()> work) {
  (graph ? *graph : pending_).push_back(std::move(work));
  if (busy_.insert(stream).second && busy_.size() == 2)
    ask({Request::Kind::Streams});
}

void Device::synchronise() {
  for (const std::function<void()>& work : std::exchange(pending_, {}))
    work();
  busy_.clear();
}

}  // namespace gpu_reduce::runtime
