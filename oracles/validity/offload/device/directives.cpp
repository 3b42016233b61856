// The calls that GCC makes for directives, by libgomp's interface, and the markers that we add.

#include <cstdarg>
#include <optional>

#include "oracles/validity/offload/device/entry.h"

namespace gpu_reduce::openacc {
namespace {

/// The low byte of a kind of mapping.
enum MapKind : uint8_t {
  To = 0x01,
  From = 0x02,
  Force = 0x80,  ///< These three combine, and without any of them it is `create`.
  Pointer = 0x04,
  Descriptor = 0x05,
  Present = 0x06,
  Delete = 0x07,
  Firstprivate = 0x0C,
  Release = 0x17,
  AlwaysPointer = 0x1D,
  Attach = 0x50,
};

enum class Purpose : uint8_t { Map, Unmap, Update };

/// Whether an `if` clause keeps the directive on the host. The flags are inverted.
bool isOnHost(int flags) { return (flags & 1) == 0; }

/// The arguments with which every directive lists its data.
struct Maps {
  size_t count;
  void** addresses;
  const size_t* sizes;
  const unsigned short* kinds;

  std::optional<Transfer> at(size_t index, Purpose purpose) const;
  std::vector<Transfer> transfers(Purpose purpose) const;
};

std::optional<Transfer> Maps::at(size_t index, Purpose purpose) const {
  const auto kind = static_cast<uint8_t>(kinds[index]);
  const Bytes bytes = Bytes::at(addresses[index], sizes[index]);
  switch (kind) {
    case Pointer:
    case AlwaysPointer:
    case Attach: return Transfer{Transfer::Kind::Pointer, Bytes::at(bytes.begin, sizeof(void*))};
    case Descriptor: return Transfer{Transfer::Kind::Pointer, bytes};
    case Firstprivate: return Transfer{Transfer::Kind::Value, bytes};
    case Present: return Transfer{.bytes = bytes, .mustBePresent = true};
    case Delete:
    case Release: return Transfer{.bytes = bytes, .finalizes = kind == Delete};
    default:
      if (kind & ~(To | From | Force))
        return std::nullopt;
      return Transfer{.bytes = bytes,
                      .toDevice = (kind & To) != 0,
                      .toHost = (kind & From) != 0,
                      .mustBePresent = (kind & Force) && purpose == Purpose::Update,
                      .finalizes = (kind & Force) && purpose == Purpose::Unmap};
  }
}

std::vector<Transfer> Maps::transfers(Purpose purpose) const {
  std::vector<Transfer> all;
  for (size_t index = 0; index < count; ++index)
    if (const auto one = at(index, purpose); one && one->bytes.begin && one->bytes.size() > 0)
      all.push_back(*one);
  return all;
}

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
  device().beginData({CALLER, maps.transfers(Purpose::Map)});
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
        transfer->toHost || transfer->finalizes || static_cast<uint8_t>(kinds[index]) == Release;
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

// The markers return 0, for the use of C. Fortran passes their arguments with %val.

ENTRY int gpu_reduce_iteration_(int loop) {
  device().loops().beginIteration(loop, CALLERS_FRAME);
  return 0;
}

ENTRY int gpu_reduce_watch_(int variable, Address address, size_t size) {
  device().loops().watch(variable, Bytes::at(address, size));
  return 0;
}

ENTRY int gpu_reduce_unset_(Address address, size_t size) {
  device().unset(Bytes::at(address, size));
  return 0;
}

ENTRY int gpu_reduce_update_(int applies, int toDevice, int queue, Address address, size_t size) {
  const Transfer transfer{.bytes = Bytes::at(address, size), .toHost = toDevice == 0};
  if (applies)
    device().update({CALLER, {transfer}, {queue}});
  return 0;
}

ENTRY int gpu_reduce_copy_(Address address, size_t size) {
  if (address != 0)
    device().copyImplicitly(Bytes::at(address, size));
  return 0;
}

ENTRY int gpu_reduce_leave_(int loop) {
  device().loops().leave(loop);
  return 0;
}

ENTRY int gpu_reduce_gangs_() {
  device().loops().beginGangs(CALLERS_FRAME);
  return 0;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace gpu_reduce::openacc
