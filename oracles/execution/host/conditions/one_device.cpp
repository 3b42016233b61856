// Shows a program on the host the one device that it counts on, as in `rank % devices`.
#include <dlfcn.h>

#include <cstdlib>

#include "oracles/execution/host/conditions/protocol.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define ROUTINE(Result, name, answer, parameters, arguments)                     \
  extern "C" [[gnu::visibility("default")]] Result name parameters {             \
    if (std::getenv(gpu_reduce::conditions::kAsDevice))                          \
      return answer;                                                             \
    return reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)) arguments; \
  }

ROUTINE(int, omp_get_num_devices, 1, (), ())
ROUTINE(int, omp_get_num_devices_, 1, (), ())

// Fortran passes the type of the device by reference.
ROUTINE(int, acc_get_num_devices, 1, (int type), (type))
ROUTINE(int, acc_get_num_devices_h_, 1, (const int* type), (type))
ROUTINE(int, acc_get_device_num, 0, (int type), (type))
ROUTINE(int, acc_get_device_num_h_, 0, (const int* type), (type))
ROUTINE(void, acc_set_device_num, , (int number, int type), (number, type))
ROUTINE(void, acc_set_device_num_h_, , (const int* number, const int* type), (number, type))
ROUTINE(void, acc_set_device_type, , (int type), (type))
ROUTINE(void, acc_set_device_type_h_, , (const int* type), (type))
ROUTINE(void, acc_init, , (int type), (type))
ROUTINE(void, acc_init_h_, , (const int* type), (type))
ROUTINE(void, acc_shutdown, , (int type), (type))
ROUTINE(void, acc_shutdown_h_, , (const int* type), (type))
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
