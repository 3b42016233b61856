// Makes every timer of a program show, however coarse it is. Libraries that wait keep the real
// time.
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>

#include "oracles/execution/host/conditions/protocol.h"

namespace gpu_reduce::conditions {
namespace {

/// Every digit changes, and half a minute's worth of looks still fits an int of microseconds.
constexpr int64_t kJump = 61'234'567'891, kSecond = 1'000'000'000;

bool isOfProgram(const void* code) {
  Dl_info info{};
  if (dladdr(code, &info) == 0 || !std::strstr(info.dli_fname, ".so"))
    return true;
  for (const char* runtime : {"libgfortran", "libstdc++", "libgomp", "gpu-reduce-runtime"})
    if (std::strstr(info.dli_fname, runtime))
      return true;
  return false;
}

/// The nanoseconds to add for this look.
int64_t leadFor(const void* caller) {
  static std::atomic<int64_t> lead;
  static const bool warps = std::getenv(kWarp) != nullptr;
  return warps && isOfProgram(caller) ? lead += kJump : 0;
}

void advance(timespec& time, int64_t lead) {
  lead += time.tv_nsec;
  time = {time.tv_sec + lead / kSecond, lead % kSecond};
}

void advance(timeval& time, int64_t lead) {
  lead += 1000 * time.tv_usec;
  time = {time.tv_sec + lead / kSecond, lead % kSecond / 1000};
}

}  // namespace

#define LEAD leadFor(__builtin_return_address(0))
#define NEXT(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

// Allocators call these two, so they do without dlsym, which may itself free memory.
int clock_gettime(clockid_t which, timespec* now) noexcept {
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, which, now));
  advance(*now, LEAD);
  return result;
}

int gettimeofday(timeval* now, void* zone) noexcept {
  const auto result = static_cast<int>(syscall(SYS_gettimeofday, now, zone));
  advance(*now, LEAD);
  return result;
}

int timespec_get(timespec* now, int base) noexcept {
  const int result = NEXT(timespec_get)(now, base);
  advance(*now, LEAD);
  return result;
}

time_t time(time_t* copy) noexcept {
  const time_t now = NEXT(time)(nullptr) + LEAD / kSecond;
  return copy ? *copy = now : now;
}

clock_t clock() noexcept { return NEXT(clock)() + LEAD / (kSecond / CLOCKS_PER_SEC); }

clock_t times(tms* spent) noexcept {
  const clock_t now = NEXT(times)(spent), ticks = LEAD / (kSecond / sysconf(_SC_CLK_TCK));
  if (spent)
    spent->tms_utime += ticks;
  return now + ticks;
}

int getrusage(int who, rusage* usage) noexcept {
  const int result = NEXT(getrusage)(who, usage);
  advance(usage->ru_utime, LEAD);
  return result;
}

double MPI_Wtime() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec * kSecond + now.tv_nsec + LEAD) / kSecond;
}
double mpi_wtime_() __attribute__((alias("MPI_Wtime")));
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

}  // namespace gpu_reduce::conditions
