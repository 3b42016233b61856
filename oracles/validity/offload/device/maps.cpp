#include "oracles/validity/offload/device/maps.h"

#include <utility>

#include "oracles/validity/offload/device/entry.h"

namespace gpu_reduce::offload {

std::optional<Transfer> Maps::at(size_t index, Purpose purpose) const {
  const uint8_t kind = kindAt(index);
  const Bytes bytes = Bytes::at(addresses[index], sizes[index]);
  switch (kind) {
    case Pointer:
    case AlwaysPointer:
    case Attach: return Transfer{Transfer::Kind::Pointer, Bytes::at(bytes.begin, sizeof(void*))};
    case Descriptor: return Transfer{Transfer::Kind::Pointer, bytes};
    case Firstprivate: return Transfer{Transfer::Kind::Value, bytes};
    case DevicePointer: return Transfer{Transfer::Kind::DeviceAddress, Bytes::at(bytes.begin, 1)};
    case Present: return Transfer{.bytes = bytes, .mustBePresent = true};
    case Delete:
    case Release: return Transfer{.bytes = bytes, .finalizes = kind == Delete};
    case UseDeviceIfPresent: return std::nullopt;
    default: break;
  }
  const int special = kind & ~(To | From | Force);
  if (special != 0 && special != Always && special != Implicit)
    return std::nullopt;
  return Transfer{.bytes = bytes,
                  .toDevice = (kind & To) != 0,
                  .toHost = (kind & From) != 0,
                  .mustBePresent = (kind & Force) && purpose == Purpose::Update,
                  .finalizes = (kind & Force) && purpose == Purpose::Unmap,
                  .always = special == Always,
                  .isImplicit = special == Implicit};
}

std::vector<Transfer> Maps::transfers(Purpose purpose) const {
  std::vector<Transfer> all;
  for (size_t index = 0; index < count; ++index)
    if (const auto one = at(index, purpose); one && one->bytes.begin && one->bytes.size() > 0)
      all.push_back(*one);
  return all;
}

void Maps::giveDeviceAddresses(Site site, bool mustBePresent) const {
  for (size_t index = 0; index < count; ++index) {
    void*& address = addresses[index];
    if (!address || (kindAt(index) != UseDevice && kindAt(index) != UseDeviceIfPresent))
      continue;
    if (void* copy = device().deviceAddressOf(address))
      device().expose(std::exchange(address, copy));
    else if (mustBePresent && kindAt(index) == UseDevice)
      device().update({site, {{.bytes = Bytes::at(address, 1), .mustBePresent = true}}});
  }
}

}  // namespace gpu_reduce::offload
