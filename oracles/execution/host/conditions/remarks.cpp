// Sets how a program rounds, and remarks on its NaNs and on the variables of Fortran that overlap.
#include <fcntl.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "oracles/execution/host/conditions/fortran_array.h"
#include "oracles/execution/host/conditions/protocol.h"

namespace gpu_reduce::conditions {
namespace {

void remark(const char* what, int first = 0, int second = 0) {
  const char* path = std::getenv(kRemarks);
  if (const int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
      file >= 0) {
    dprintf(file, "%s %d %d\n", what, first, second);
    close(file);
  }
}

/// printf takes its rounding from the x87 unit, which this leaves alone.
[[gnu::constructor]] void setRounding() {
  if (const char* mode = std::getenv(kRounding))
    _MM_SET_ROUNDING_MODE(std::strcmp(mode, "up") == 0 ? _MM_ROUND_UP : _MM_ROUND_DOWN);
}

[[gnu::destructor]] void remarkOnNans() {
  if ((_MM_GET_EXCEPTION_STATE() & _MM_EXCEPT_INVALID) != 0)
    remark(kInvalid);
}

/// The bytes that a variable is sure to fill. Of one with gaps, that is its first element.
struct Extent {
  int number, role;
  const char *begin, *end;
};

size_t denseBytesOf(const FortranArray& array) {
  ptrdiff_t count = 1;
  for (int axis = 0; axis < array.rank; ++axis) {
    const auto [stride, lower, upper] = array.dimensions[axis];
    if (upper == lower - 1)
      return 0;
    if (stride != count || upper < lower)
      break;
    count *= upper - lower + 1;
  }
  return count * array.elementSize;
}

}  // namespace

/// A procedure calls this on entry, for each variable that might be another under a second name.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void gpu_reduce_variable_(int number, int role, const FortranArray* variable) {
  constexpr int kMostVariables = 256;
  static Extent seen[kMostVariables];
  static int count = 0;
  static bool hasRemarked = false;
  count = (role & First) != 0 ? 0 : count;
  if (!variable || !variable->base || count == kMostVariables || hasRemarked)
    return;
  const Extent own{number, role, variable->base, variable->base + denseBytesOf(*variable)};
  for (const Extent* other = seen; other != seen + count && own.begin != own.end; ++other) {
    const int both = own.role | other->role;
    if ((both & Dummy) != 0 && (both & Written) != 0 && own.begin < other->end &&
        other->begin < own.end) {
      hasRemarked = true;
      return remark(kOverlap, other->number, own.number);
    }
  }
  if (own.begin != own.end)
    seen[count++] = own;
}

}  // namespace gpu_reduce::conditions
