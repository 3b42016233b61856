// What the simulated device is told, and what it reports. It is a library that takes the place of
// libgomp and of the thread sanitizer in a host build, and so sees each directive, read and write.
#pragma once

#include <cstdint>

namespace gpu_reduce::offload {

/// Variables of the environment.
constexpr const char* kEventFile = "GPU_REDUCE_EVENTS";
constexpr const char* kSharedMemory = "GPU_REDUCE_SHARED";  ///< If set, the device has no copies.
constexpr const char* kZeroFill = "GPU_REDUCE_ZEROS";       ///< If set, new memory holds zeros.

/// Where GCC lists the variables of `declare`, if it is built to offload.
constexpr const char* kDeclaredSection = ".gnu.offload_vars";

/// In each byte of new memory, as with -ftrivial-auto-var-init=pattern.
constexpr uint8_t kPattern = 0xFE;

/// An address of code, in a program that is not position-independent. 0 stands for none.
using Site = uint32_t;

/// The event file is an array of these.
struct Event {
  enum class Kind : uint32_t {
    // Between iterations of an independent loop.
    Dependence,  ///< One reads what another writes.
    Overwrite,   ///< Two write different values.
    SameWrite,
    GangOrder,    ///< Gangs would have to wait for each other.
    Unprotected,  ///< One updates atomically what another plainly reads or writes.

    // Between queues.
    Unordered,
    Overtaken,  ///< The host writes what a queue has yet to copy.

    // Of data.
    NotPresent,
    PartlyPresent,
    Unmapped,       ///< The device reaches into the host's memory.
    Unattached,     ///< It follows a pointer that was copied from the host as it is.
    DeviceAddress,  ///< The host follows an address of the device.
    HostAddress,    ///< An address of the host is given for one of the device.
    Redeclared,     ///< A clause copies only if `allocate` has not put the data on the device.
    StaleOnDevice,
    StaleOnHost,
    Dropped,  ///< What the device wrote is never copied back. No fault by itself.
    Output,   ///< The device prints.
    Invalid,  ///< The device makes a NaN, or an integer of a number that does not fit.
    Unset,    ///< A read finds the fill of new memory.
  };

  Kind kind = Kind::Dependence;
  Site site = 0;
  Site earlier = 0;                  ///< The other access, or the write that was missed.
  Site directive = 0;                ///< That put the data on the device.
  int32_t loop = -1, variable = -1;  ///< As the markers number them.
  uint32_t isLocal = 0;              ///< Whether each gang has its own copy of the variable.
  uint32_t isMapped = 0;             ///< Whether the data was on the device at the time.
  uint32_t isOnHost = 0;             ///< Whether the loop ran outside any compute region.
};

}  // namespace gpu_reduce::offload
