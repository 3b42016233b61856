// The routines of OpenACC's library that move data or wait, by their names in libgomp. Each does
// what the directive of the same meaning does.

#include "oracles/execution/host/conditions/fortran_array.h"
#include "oracles/validity/offload/device/entry.h"

namespace gpu_reduce::offload {
namespace {

Request moving(Transfer how, const void* data, size_t size, int queue, Site site) {
  how.bytes = Bytes::at(data, size);
  return {site, data && size > 0 ? std::vector{how} : std::vector<Transfer>(), {queue}};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

// Fortran gives a place and a length of either kind, or a whole array, and all by reference.
#define IN_FORTRAN(name, action, how, queue, ...)                                             \
  ENTRY void name##_32_h_(const void* data, const int32_t* size __VA_OPT__(, ) __VA_ARGS__) { \
    device().action(moving(how, data, *size, queue, CALLER));                                 \
  }                                                                                           \
  ENTRY void name##_64_h_(const void* data, const int64_t* size __VA_OPT__(, ) __VA_ARGS__) { \
    device().action(moving(how, data, *size, queue, CALLER));                                 \
  }                                                                                           \
  ENTRY void name##_array_h_(const FortranArray* array __VA_OPT__(, ) __VA_ARGS__) {          \
    device().action(moving(how, array->base, array->bytes(), queue, CALLER));                 \
  }

#define DATA_ROUTINE(name, action, ...)                                       \
  ENTRY void* name(void* data, size_t size) {                                 \
    device().action(moving({__VA_ARGS__}, data, size, kSynchronous, CALLER)); \
    return device().deviceAddressOf(data);                                    \
  }                                                                           \
  ENTRY void name##_async(void* data, size_t size, int queue) {               \
    device().action(moving({__VA_ARGS__}, data, size, queue, CALLER));        \
  }                                                                           \
  IN_FORTRAN(name, action, (Transfer{__VA_ARGS__}), kSynchronous)             \
  IN_FORTRAN(name##_async, action, (Transfer{__VA_ARGS__}), *queue, const int* queue)

DATA_ROUTINE(acc_copyin, enterData, .toDevice = true)
DATA_ROUTINE(acc_pcopyin, enterData, .toDevice = true)
DATA_ROUTINE(acc_present_or_copyin, enterData, .toDevice = true)
DATA_ROUTINE(acc_create, enterData)
DATA_ROUTINE(acc_pcreate, enterData)
DATA_ROUTINE(acc_present_or_create, enterData)
DATA_ROUTINE(acc_copyout, exitData, .toHost = true)
DATA_ROUTINE(acc_copyout_finalize, exitData, .toHost = true, .finalizes = true)
DATA_ROUTINE(acc_delete, exitData)
DATA_ROUTINE(acc_delete_finalize, exitData, .finalizes = true)
DATA_ROUTINE(acc_update_device, update, .toDevice = true, .mustBePresent = true)
DATA_ROUTINE(acc_update_self, update, .toHost = true, .mustBePresent = true)

ENTRY int acc_is_present(const void* data, size_t size) {
  return device().isPresent(Bytes::at(data, size));
}
ENTRY int acc_is_present_32_h_(const void* data, const int32_t* size) {
  return acc_is_present(data, *size);
}
ENTRY int acc_is_present_64_h_(const void* data, const int64_t* size) {
  return acc_is_present(data, *size);
}
ENTRY int acc_is_present_array_h_(const FortranArray* array) {
  return acc_is_present(array->base, array->bytes());
}

ENTRY void acc_attach(void** pointer) {
  device().enterData(moving({Transfer::Kind::Pointer}, static_cast<void*>(pointer), sizeof *pointer,
                            kSynchronous, CALLER));
}
ENTRY void acc_attach_async(void** pointer, int /*queue*/) { acc_attach(pointer); }

ENTRY void* acc_malloc(size_t size) { return device().allocateOnDevice(size); }
ENTRY void acc_free(void* block) { device().freeOnDevice(block); }
ENTRY void* acc_deviceptr(void* host) { return device().deviceAddressOf(host); }
ENTRY void* acc_hostptr(void* address) { return device().hostAddressOf(address); }
ENTRY void acc_unmap_data(void* host) { device().dissociate(host, CALLER); }

ENTRY void acc_map_data(void* host, void* block, size_t size) {
  device().associate(Bytes::at(host, size), block, CALLER);
}

#define COPY_ROUTINE(name)                                                \
  ENTRY void name(void* to, void* from, size_t size) {                    \
    device().copy(to, from, size, {}, CALLER);                            \
  }                                                                       \
  ENTRY void name##_async(void* to, void* from, size_t size, int queue) { \
    device().copy(to, from, size, {queue}, CALLER);                       \
  }

COPY_ROUTINE(acc_memcpy_to_device)
COPY_ROUTINE(acc_memcpy_from_device)
COPY_ROUTINE(acc_memcpy_device)

#define WAIT_ROUTINE(name, awaited, queue, ...) \
  ENTRY void name(__VA_ARGS__) { device().update({CALLER, {}, {queue, {awaited}}}); }

WAIT_ROUTINE(acc_wait, awaited, kSynchronous, int awaited)
WAIT_ROUTINE(acc_async_wait, awaited, kSynchronous, int awaited)
WAIT_ROUTINE(acc_wait_async, awaited, queue, int awaited, int queue)
WAIT_ROUTINE(acc_wait_all, kAllQueues, kSynchronous)
WAIT_ROUTINE(acc_async_wait_all, kAllQueues, kSynchronous)
WAIT_ROUTINE(acc_wait_all_async, kAllQueues, queue, int queue)

WAIT_ROUTINE(acc_wait_h_, *awaited, kSynchronous, const int* awaited)
WAIT_ROUTINE(acc_wait_async_h_, *awaited, *queue, const int* awaited, const int* queue)
WAIT_ROUTINE(acc_wait_all_h_, kAllQueues, kSynchronous)
WAIT_ROUTINE(acc_wait_all_async_h_, kAllQueues, *queue, const int* queue)

ENTRY int acc_async_test(int queue) { return device().poll(queue, CALLER); }
ENTRY int acc_async_test_all() { return device().poll(kAllQueues, CALLER); }
ENTRY int acc_async_test_h_(const int* queue) { return device().poll(*queue, CALLER); }
ENTRY int acc_async_test_all_h_() { return device().poll(kAllQueues, CALLER); }

// NOLINTEND(readability-identifier-naming)

}  // namespace gpu_reduce::offload
