// Runs each `target nowait` at once, which OpenMP allows. GCC's host would put it off, and then use
// stack frames that have returned.
#include <dlfcn.h>

#include <cstdlib>

#include "oracles/execution/host/conditions/protocol.h"

namespace {

unsigned undeferred(unsigned flags) {
  constexpr unsigned kNowait = 1;
  static const bool isWanted = std::getenv(gpu_reduce::conditions::kAsDevice) != nullptr;
  return isWanted ? flags & ~kNowait : flags;
}

}  // namespace

#define NEXT(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void GOMP_target_ext(int device, void* region, size_t count, void* addresses, void* sizes,
                     void* kinds, unsigned flags, void* dependences, void* limits) {
  static const auto next = NEXT(GOMP_target_ext);
  next(device, region, count, addresses, sizes, kinds, undeferred(flags), dependences, limits);
}

void GOMP_target_update_ext(int device, size_t count, void* addresses, void* sizes, void* kinds,
                            unsigned flags, void* dependences) {
  static const auto next = NEXT(GOMP_target_update_ext);
  next(device, count, addresses, sizes, kinds, undeferred(flags), dependences);
}

void GOMP_target_enter_exit_data(int device, size_t count, void* addresses, void* sizes,
                                 void* kinds, unsigned flags, void* dependences) {
  static const auto next = NEXT(GOMP_target_enter_exit_data);
  next(device, count, addresses, sizes, kinds, undeferred(flags), dependences);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
