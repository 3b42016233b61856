// The lists in which GCC's code tells libgomp of a directive's data, for OpenACC and OpenMP alike.
#pragma once

#include <optional>
#include <vector>

#include "oracles/validity/offload/device/memory.h"

namespace gpu_reduce::offload {

enum class Purpose : uint8_t { Map, Unmap, Update };

struct Maps {
  /// The low byte of a kind of mapping.
  enum Kind : uint8_t {
    To = 0x01,
    From = 0x02,
    Always = 0x10,
    Implicit = 0x60,
    Force = 0x80,  ///< These five combine, and without any of them it is `create`.
    Pointer = 0x04,
    Descriptor = 0x05,
    Present = 0x06,
    Delete = 0x07,
    DevicePointer = 0x08,
    Firstprivate = 0x0C,
    UseDevice = 0x0E,
    UseDeviceIfPresent = 0x10,
    Release = 0x17,
    AlwaysPointer = 0x1D,
    Attach = 0x50,
  };

  size_t count;
  void** addresses;
  const size_t* sizes;
  const unsigned short* kinds;

  uint8_t kindAt(size_t index) const { return static_cast<uint8_t>(kinds[index]); }
  std::optional<Transfer> at(size_t index, Purpose purpose) const;
  std::vector<Transfer> transfers(Purpose purpose) const;

  /// Once the data is mapped: replaces the addresses that `use_device` and its kin list.
  void giveDeviceAddresses(Site site, bool mustBePresent = true) const;
};

}  // namespace gpu_reduce::offload
