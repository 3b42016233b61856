#include "oracles/validity/offload/device/device.h"

#include <cfenv>
#include <cstring>
#include <string_view>

#include "oracles/validity/offload/device/image.h"

namespace gpu_reduce::offload {
namespace {

bool anyHolds(const std::vector<Bytes>& ranges, Bytes bytes) {
  return std::ranges::any_of(ranges, [&](Bytes range) { return range.contains(bytes); });
}

/// Whether a number holds our fill, or that of -finit-real=snan.
bool looksUnset(Bytes bytes) {
  uint64_t value = 0;
  if (bytes.size() != 4 && bytes.size() != 8)
    return false;
  std::memcpy(&value, bytes.data(), bytes.size());
  const uint64_t pattern = 0x0101010101010101U * kPattern;
  return bytes.size() == 4 ? value == pattern >> 32 || value == 0x7FA00000
                           : value == pattern || value == 0x7FF4000000000000;
}

/// No flag makes the compiler fill private variables, so they get what the stack holds.
[[gnu::noinline]] void fillStack(uint8_t fill) {
  uint8_t stack[1 << 16];
  std::memset(stack, fill, sizeof stack);
  asm volatile("" : : "r"(stack) : "memory");
}

/// Leaves a gap, so that the region's frame lies wholly in what was filled.
[[gnu::noinline]] void callDeeper(void (*region)(void*), void* arguments) {
  uint8_t gap[128] = {};
  region(arguments);
  asm volatile("" : : "r"(gap) : "memory");
}

}  // namespace

SimulatedDevice::SimulatedDevice()
    : isShared_(std::getenv(kSharedMemory) != nullptr),
      fill_(std::getenv(kZeroFill) ? 0 : kPattern),
      constants_(segments(/*areWritable=*/false)),
      statics_(segments(/*areWritable=*/true)) {
  Request declared;
  for (const Bytes variable : declaredVariables())
    declared.transfers.push_back({.bytes = variable, .toDevice = true});
  beginData(std::move(declared));
}

template <typename Action>
void SimulatedDevice::forEachTransfer(const Request& request, Action action) {
  if (isShared_)
    return;
  queues_.begin(request.order, request.site);
  std::ranges::for_each(request.transfers, action);
  queues_.end();
}

void SimulatedDevice::run(void (*region)(void*), void* arguments) const {
  std::feclearexcept(FE_INVALID);
  fillStack(fill_);
  callDeeper(region, arguments);
}

void SimulatedDevice::launch(Request request, void (*region)(void*), std::span<void*> arguments) {
  for (const Bytes scalar : std::exchange(implicitCopies_, {}))
    request.transfers.push_back({.bytes = scalar, .toDevice = true, .toHost = true});
  Region running{.stackTop = Address(__builtin_frame_address(0)),
                 .depth = depth_ + 1,
                 .arguments = Bytes::at(Address(arguments.data()), arguments.size_bytes())};
  if (!isShared_)
    running.transfers = request.transfers;
  queues_.begin(request.order, request.site);
  for (const Transfer& transfer : running.transfers)
    memory_.enter(transfer, request.hold, request.site);
  for (const Transfer& transfer : running.transfers)
    if (transfer.kind == Transfer::Kind::Data)
      memory_.show(transfer.bytes);

  region_ = &running;
  loops_.beginRegion(running.stackTop);
  run(region, running.arguments.data());
  checkArithmetic(request.site);
  loops_.leaveRegion();
  region_ = nullptr;

  memory_.hideAll();
  for (const Transfer& transfer : running.transfers)
    memory_.exit(transfer, request.hold, request.site);
  queues_.end();
}

void SimulatedDevice::beginData(Request request) {
  forEachTransfer(request,
                  [&](const Transfer& each) { memory_.enter(each, request.hold, request.site); });
  dataRegions_.push_back(std::move(request));
}

void SimulatedDevice::endData() {
  const Request& request = dataRegions_.back();
  forEachTransfer(request,
                  [&](const Transfer& each) { memory_.exit(each, request.hold, request.site); });
  dataRegions_.pop_back();
}

void SimulatedDevice::enterData(const Request& request) {
  forEachTransfer(request,
                  [&](const Transfer& each) { memory_.enter(each, Dynamic, request.site); });
}

void SimulatedDevice::exitData(const Request& request) {
  forEachTransfer(request,
                  [&](const Transfer& each) { memory_.exit(each, Dynamic, request.site); });
}

void SimulatedDevice::update(const Request& request) {
  forEachTransfer(request, [&](const Transfer& each) { memory_.update(each, request.site); });
}

void* SimulatedDevice::deviceAddressOf(void* host) {
  return isShared_ ? host : Bytes{memory_.deviceAddressOf(Address(host))}.data();
}

void* SimulatedDevice::hostAddressOf(void* device) {
  return isShared_ ? device : Bytes{memory_.hostAddressOf(Address(device))}.data();
}

void* SimulatedDevice::allocateOnDevice(size_t size) {
  return size == 0 ? nullptr : Bytes{memory_.allocate(size)}.data();
}

void SimulatedDevice::freeOnDevice(void* block) { memory_.free(Address(block)); }

void SimulatedDevice::associate(Bytes host, void* block, Site site) {
  if (!isShared_)
    memory_.associate(host, Address(block), site);
}

void SimulatedDevice::dissociate(void* host, Site site) {
  for (const Hold hold : {Dynamic, Structured})
    memory_.exit({.bytes = Bytes::at(host, 1), .finalizes = true}, hold, site);
}

void SimulatedDevice::declare(Bytes array, Site site) {
  if (!isShared_ && array.size() > 0)
    memory_.declare(array, site);
}

void SimulatedDevice::copy(void* to, const void* from, size_t size, const Order& order, Site site) {
  queues_.begin(order, site);
  for (const Access& access :
       {Access{Bytes::at(from, size), site}, {Bytes::at(to, size), site, /*isWrite=*/true}})
    if (!isShared_ && !observeByDeviceAddress(access))
      memory_.observe(access, Host);
  queues_.end();
  std::memmove(to, from, size);
}

bool SimulatedDevice::observeByDeviceAddress(Access access) {
  if (!memory_.isOfDevice(access.bytes.begin))
    return false;
  if (const Address host = memory_.hostAddressOf(access.bytes.begin))
    access.bytes = Bytes::at(host, access.bytes.size());
  memory_.observe(access, Device);
  return true;
}

bool SimulatedDevice::isPassed(Bytes bytes, Transfer::Kind kind) const {
  return std::ranges::any_of(region_->transfers, [&](const Transfer& transfer) {
    return transfer.kind == kind && transfer.bytes.contains(bytes);
  });
}

/// Without a data clause. A routine's static variables are built into the device's code.
bool SimulatedDevice::mayReach(Bytes bytes) const {
  const auto block = region_->heap.upper_bound(bytes.begin);
  return isPassed(bytes, Transfer::Kind::Pointer) || anyHolds(constants_, bytes) ||
         (block != region_->heap.end() && block->second <= bytes.begin) ||
         (depth_ > region_->depth && anyHolds(statics_, bytes));
}

void SimulatedDevice::checkArithmetic(Site site) {
  if (std::fetestexcept(FE_INVALID) == 0)
    return;
  log_.add({Event::Kind::Invalid, site});
  std::feclearexcept(FE_INVALID);
}

void SimulatedDevice::observeOnDevice(const Access& access) {
  if (access.isWrite)
    checkArithmetic(access.site);
  if (isShared_ || observeByDeviceAddress(access))
    return;
  const Bytes bytes = access.bytes;
  const Bytes stack{Address(__builtin_frame_address(0)), region_->stackTop};
  const bool isOwn = stack.contains(bytes) || region_->arguments.contains(bytes) ||
                     (!memory_.isShown(bytes) && isPassed(bytes, Transfer::Kind::Value));
  const bool isMapped = !isOwn && memory_.show(bytes);
  if (isMapped)
    memory_.observe(access, Device);
  else if (!isOwn && !mayReach(bytes))
    log_.add({Event::Kind::Unmapped, access.site});
  followPointers(access, isMapped);
}

/// The device has the host's addresses here. So what tells is how the region came by one.
void SimulatedDevice::followPointers(const Access& access, bool isMapped) {
  std::map<Address, Site>& ways = region_->ways;
  const Address holder = isMapped ? memory_.startOf(access.bytes.begin) : 0;
  if (const auto way = ways.find(holder);
      way != ways.end() && way->second != 0 && !anyHolds(statics_, access.bytes))
    log_.add({Event::Kind::Unattached, access.site, way->second});
  if (access.isWrite || access.bytes.size() != sizeof(Address))
    return;
  Address pointer = 0;
  std::memcpy(&pointer, access.bytes.data(), sizeof pointer);
  const Address target = memory_.startOf(pointer);
  if (target == 0)
    return;
  // Compilers take a pointer that is a variable of its own for the data that it points to.
  const bool isVariable = std::ranges::any_of(region_->transfers, [&](const Transfer& transfer) {
    return access.bytes.contains(transfer.bytes) && transfer.bytes.contains(access.bytes);
  });
  if (!isMapped || isVariable || target == holder || memory_.pointsToDevice(access.bytes))
    ways[target] = 0;
  else
    ways.emplace(target, access.site);
}

bool SimulatedDevice::poll(int queue, Site site) {
  constexpr unsigned kPollsToFinish = 8;
  if (!isShared_ && queues_.isBusy(queue) && ++polls_ % kPollsToFinish != 0)
    return false;
  update({site, {}, {kSynchronous, {queue}}});
  return true;
}

void SimulatedDevice::observe(Access access) {
  access.isAtomic |= locks_ > 0;
  if (region_)
    observeOnDevice(access);
  else if (!isShared_ && memory_.isOfDevice(access.bytes.begin))
    log_.add({Event::Kind::DeviceAddress, access.site});
  else
    memory_.observe(access, Host);
  loops_.observe(access);
  if (!access.isWrite && looksUnset(access.bytes))
    log_.add({.kind = Event::Kind::Unset,
              .site = access.site,
              .isMapped = memory_.isShown(access.bytes)});
}

void SimulatedDevice::observeOutput(Site site) {
  if (region_)
    log_.add({Event::Kind::Output, site});
}

void SimulatedDevice::enterFunction(Bytes frame) {
  ++depth_;
  if (region_)
    loops_.enterFunction(frame);
  else
    memory_.forget(frame);
}

void SimulatedDevice::allocate(Bytes block, bool isBlank) {
  if (isBlank)
    std::memset(block.data(), fill_, block.size());
  if (region_)
    region_->heap[block.end] = block.begin;
  loops_.allocate(block);
}

void SimulatedDevice::unset(Bytes variable) const {
  if (region_)
    std::memset(variable.data(), fill_, variable.size());
}

void SimulatedDevice::free(Bytes block) {
  if (region_)
    region_->heap.erase(block.end);
  loops_.forget(block);
  memory_.forget(block);
}

}  // namespace gpu_reduce::offload
