// An extent or an index in three dimensions, x varying fastest.
#pragma once

#include <cstdint>

namespace gpu_reduce {

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  uint64_t volume() const { return uint64_t{x} * y * z; }

  /// The coordinates of the n-th point of this extent.
  Dim3 point(uint64_t n) const {
    return {static_cast<uint32_t>(n % x), static_cast<uint32_t>(n / x % y),
            static_cast<uint32_t>(n / x / y)};
  }

  /// The inverse of that.
  uint64_t indexOf(Dim3 at) const { return at.x + x * (at.y + uint64_t{y} * at.z); }

  bool divides(Dim3 whole) const {
    return volume() != 0 && whole.x % x == 0 && whole.y % y == 0 && whole.z % z == 0;
  }

  bool operator==(const Dim3&) const = default;
};

}  // namespace gpu_reduce
