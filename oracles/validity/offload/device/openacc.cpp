// The calls that GCC makes for OpenACC's directives, by libgomp's interface.

#include <cstdarg>
#include <optional>

#include "oracles/validity/offload/device/entry.h"
#include "oracles/validity/offload/device/maps.h"

namespace gpu_reduce::offload {
namespace {

/// Whether an `if` clause keeps the directive on the host. The flags are inverted.
bool isOnHost(int flags) { return (flags & 1) == 0; }

std::vector<int> takeQueues(int count, va_list& list) {
  std::vector<int> queues(std::max(count, 0));
  for (int& queue : queues)
    queue = va_arg(list, int);
  return queues;
}

/// Each key has a code in its top four bits and an operand in its low half, and values may follow.
Order takeLaunchKeys(va_list& list) {
  enum Code : uint8_t { Dimensions = 1, Async = 2, Wait = 3 };
  constexpr int kFollows = 0xFFFF;
  Order order;
  while (const unsigned key = va_arg(list, unsigned)) {
    const int operand = key & 0xFFFF;
    if (key >> 28 == Dimensions)
      takeQueues(__builtin_popcount(operand), list);
    else if (key >> 28 == Async)
      order.queue = operand == kFollows ? va_arg(list, int) : operand;
    else if (key >> 28 == Wait)
      order.waits = takeQueues(operand, list);
  }
  return order;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

ENTRY void GOACC_parallel_keyed(int flags, void (*region)(void*), size_t count, void** addresses,
                                size_t* sizes, unsigned short* kinds, ...) {
  if (isOnHost(flags))
    return region(static_cast<void*>(addresses));
  va_list list;
  va_start(list, kinds);
  const Maps maps{count, addresses, sizes, kinds};
  device().launch({CALLER, maps.transfers(Purpose::Map), takeLaunchKeys(list)}, region,
                  {addresses, count});
  va_end(list);
}

ENTRY void GOACC_data_start(int flags, size_t count, void** addresses, size_t* sizes,
                            unsigned short* kinds) {
  const Maps maps{isOnHost(flags) ? 0 : count, addresses, sizes, kinds};
  std::vector<Transfer> transfers = maps.transfers(Purpose::Map);
  // For a `deviceptr` here, GCC passes where the pointer is, and not what it holds.
  std::erase_if(transfers,
                [](const Transfer& any) { return any.kind == Transfer::Kind::DeviceAddress; });
  device().beginData({CALLER, transfers});
  maps.giveDeviceAddresses(CALLER);
}

ENTRY void GOACC_data_end() { device().endData(); }

#define DATA_DIRECTIVE(name, method, purpose)                                                      \
  ENTRY void name(int flags, size_t count, void** addresses, size_t* sizes, unsigned short* kinds, \
                  int queue, int waits, ...) {                                                     \
    va_list list;                                                                                  \
    va_start(list, waits);                                                                         \
    const Maps maps{count, addresses, sizes, kinds};                                               \
    if (!isOnHost(flags))                                                                          \
      device().method({CALLER, maps.transfers(purpose), {queue, takeQueues(waits, list)}});        \
    va_end(list);                                                                                  \
  }

DATA_DIRECTIVE(GOACC_enter_data, enterData, Purpose::Map)
DATA_DIRECTIVE(GOACC_exit_data, exitData, Purpose::Unmap)
DATA_DIRECTIVE(GOACC_update, update, Purpose::Update)

/// For a function's own variables in C: once at the directive, and once as the function returns.
ENTRY void GOACC_declare(int /*flags*/, size_t count, void** addresses, size_t* sizes,
                         unsigned short* kinds) {
  const Maps maps{count, addresses, sizes, kinds};
  for (size_t index = 0; index < count; ++index) {
    const std::optional<Transfer> transfer = maps.at(index, Purpose::Map);
    if (!transfer)
      continue;
    const bool leaves =
        transfer->toHost || transfer->finalizes || maps.kindAt(index) == Maps::Release;
    if (!leaves)
      device().enterData({CALLER, {*transfer}});
    if (leaves || transfer->mustBePresent)
      device().exitData({CALLER, {*transfer}});
  }
}

ENTRY void GOACC_wait(int queue, int waits, ...) {
  va_list list;
  va_start(list, waits);
  device().update({CALLER, {}, {queue, waits ? takeQueues(waits, list) : std::vector{kAllQueues}}});
  va_end(list);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace gpu_reduce::offload
