// The calls that offload/markers.cpp adds to a program.
#include "oracles/validity/offload/device/entry.h"

namespace gpu_reduce::offload {

// NOLINTBEGIN(readability-identifier-naming)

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

ENTRY int gpu_reduce_declare_(Address address, size_t size) {
  device().declare(Bytes::at(address, size), CALLER);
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

}  // namespace gpu_reduce::offload
