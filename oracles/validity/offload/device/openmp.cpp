// The calls that GCC makes for OpenMP's directives, and the routines of its library that concern
// the device. One team of one thread runs everything.
#include <dlfcn.h>

#include <cstring>
#include <map>
#include <vector>

#include "oracles/validity/offload/device/entry.h"
#include "oracles/validity/offload/device/maps.h"

namespace gpu_reduce::offload {
namespace {

/// The device of a directive whose `if` is false.
constexpr int kFallback = -2;

enum TargetFlags : uint8_t { Nowait = 1, ExitData = 2 };

/// Puts deferred tasks into queues, so that `depend` becomes a wait for a queue.
class Tasks {
 public:
  /// `list` has the number of dependences, that of the `out` ones, and their addresses with those
  /// first. If it starts with 0, the two numbers follow, and then those of two other kinds.
  Order orderOf(void** list, bool isDeferred) {
    const auto number = [&](size_t index) { return reinterpret_cast<size_t>(list[index]); };
    const bool isLong = list && number(0) == 0;
    const size_t count = list ? number(isLong) : 0;
    const size_t writes = !list ? 0 : isLong ? number(2) + number(3) : number(1);
    const std::span addresses(list ? list + (isLong ? 5 : 2) : nullptr, count);

    Order order;
    for (size_t index = 0; index < count; ++index) {
      const Users& users = users_[addresses[index]];
      if (users.writer != kSynchronous)
        order.waits.push_back(users.writer);
      if (index < writes)
        order.waits.insert(order.waits.end(), users.readers.begin(), users.readers.end());
    }
    if (!isDeferred)
      return order;
    // A chain of tasks shares a queue, as long as nothing else has come to depend on it.
    const bool continues = count == 1 && writes == 1 && order.waits.size() == 1 &&
                           owners_[order.waits[0]] == addresses[0];
    order.queue = continues ? order.waits[0] : next_++;
    owners_[order.queue] = count == 1 && writes == 1 ? addresses[0] : nullptr;
    for (size_t index = 0; index < count; ++index) {
      if (index < writes)
        users_[addresses[index]] = {order.queue};
      else
        users_[addresses[index]].readers.push_back(order.queue);
    }
    return order;
  }

  void awaitAll(Site site) {
    if (next_ == 0 || device().isInRegion())
      return;
    device().update({site, {}, {kSynchronous, {kAllQueues}}});
    *this = {};
  }

 private:
  struct Users {
    int writer = kSynchronous;
    std::vector<int> readers;
  };

  std::map<void*, Users> users_;
  std::map<int, void*> owners_;
  int next_ = 0;
};

Tasks& tasks() {
  static auto* const all = new Tasks;
  return *all;
}

/// OpenMP has one count of references, for constructs and `enter data` alike.
Request requestFor(const Maps& maps, Purpose purpose, Site site, unsigned flags = 0,
                   void** dependences = nullptr) {
  return {site, maps.transfers(purpose), tasks().orderOf(dependences, (flags & Nowait) != 0),
          Dynamic};
}

/// That of libgomp.
template <typename Function>
Function* next(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

ENTRY void GOMP_target_ext(int number, void (*region)(void*), size_t count, void** addresses,
                           size_t* sizes, unsigned short* kinds, unsigned flags, void** dependences,
                           void** /*limits*/) {
  const Maps maps{count, addresses, sizes, kinds};
  // The region counts on the runtime for the copies of its firstprivate variables.
  std::vector<std::vector<std::max_align_t>> copies;
  for (size_t index = 0; index < count; ++index)
    if (maps.kindAt(index) == Maps::Firstprivate && addresses[index])
      addresses[index] =
          std::memcpy(copies.emplace_back(sizes[index] / sizeof(std::max_align_t) + 1).data(),
                      addresses[index], sizes[index]);
  Request request = requestFor(maps, Purpose::Map, CALLER, flags, dependences);
  if (number != kFallback && !device().isInRegion())
    return device().launch(std::move(request), region, {addresses, count});
  device().update({CALLER, {}, {kSynchronous, request.order.waits}});
  region(static_cast<void*>(addresses));
}

ENTRY void GOMP_target_data_ext(int number, size_t count, void** addresses, size_t* sizes,
                                unsigned short* kinds) {
  const Maps maps{number == kFallback ? 0 : count, addresses, sizes, kinds};
  device().beginData(requestFor(maps, Purpose::Map, CALLER));
  maps.giveDeviceAddresses(CALLER, /*mustBePresent=*/false);
}

ENTRY void GOMP_target_end_data() { device().endData(); }

ENTRY void GOMP_target_update_ext(int number, size_t count, void** addresses, size_t* sizes,
                                  unsigned short* kinds, unsigned flags, void** dependences) {
  const Maps maps{number == kFallback ? 0 : count, addresses, sizes, kinds};
  device().update(requestFor(maps, Purpose::Update, CALLER, flags, dependences));
}

ENTRY void GOMP_target_enter_exit_data(int number, size_t count, void** addresses, size_t* sizes,
                                       unsigned short* kinds, unsigned flags, void** dependences) {
  const Maps maps{number == kFallback ? 0 : count, addresses, sizes, kinds};
  if ((flags & ExitData) != 0)
    device().exitData(requestFor(maps, Purpose::Unmap, CALLER, flags, dependences));
  else
    device().enterData(requestFor(maps, Purpose::Map, CALLER, flags, dependences));
}

ENTRY void GOMP_taskwait() { tasks().awaitAll(CALLER); }
ENTRY void GOMP_barrier() { tasks().awaitAll(CALLER); }

ENTRY void GOMP_taskwait_depend(void** dependences) {
  device().update({CALLER, {}, tasks().orderOf(dependences, /*isDeferred=*/false)});
}

ENTRY void GOMP_taskgroup_end() {
  next(GOMP_taskgroup_end, "GOMP_taskgroup_end")();
  tasks().awaitAll(CALLER);
}

ENTRY void GOMP_parallel(void (*body)(void*), void* data, unsigned /*threads*/, unsigned flags) {
  static auto* const parallel = next(GOMP_parallel, "GOMP_parallel");
  device().loops().fork();
  parallel(body, data, 1, flags);
  device().loops().join();
  tasks().awaitAll(CALLER);
}

/// The region asks before each team whether there is another.
ENTRY bool GOMP_teams4(unsigned /*least*/, unsigned /*most*/, unsigned /*threads*/, bool isFirst) {
  if (isFirst)
    device().loops().fork();
  else
    device().loops().join();
  return isFirst;
}

ENTRY void GOMP_atomic_start() { device().countLock(1); }
ENTRY void GOMP_atomic_end() { device().countLock(-1); }
ENTRY void GOMP_critical_start() { device().countLock(1); }
ENTRY void GOMP_critical_end() { device().countLock(-1); }
ENTRY void GOMP_critical_name_start(void** /*lock*/) { device().countLock(1); }
ENTRY void GOMP_critical_name_end(void** /*lock*/) { device().countLock(-1); }

ENTRY void* omp_target_alloc(size_t size, int /*device*/) {
  return device().allocateOnDevice(size);
}
ENTRY void omp_target_free(void* block, int /*device*/) { device().freeOnDevice(block); }

ENTRY int omp_target_is_present(const void* host, int /*device*/) {
  return !host || device().isPresent(Bytes::at(host, 1));
}

ENTRY int omp_target_memcpy(char* to, const char* from, size_t size, size_t toOffset,
                            size_t fromOffset, int /*toDevice*/, int /*fromDevice*/) {
  device().copy(to + toOffset, from + fromOffset, size, {}, CALLER);
  return 0;
}

ENTRY int omp_target_associate_ptr(void* host, char* block, size_t size, size_t offset,
                                   int /*device*/) {
  device().associate(Bytes::at(host, size), block + offset, CALLER);
  return 0;
}

ENTRY int omp_target_disassociate_ptr(void* host, int /*device*/) {
  device().dissociate(host, CALLER);
  return 0;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace gpu_reduce::offload
