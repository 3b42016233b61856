// An array as gfortran describes it to a library.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpu_reduce {

struct FortranArray {
  struct Dimension {
    ptrdiff_t stride, lower, upper;
  };

  const char* base;
  ptrdiff_t offset;
  size_t elementSize;
  int version;
  int8_t rank, type;
  int16_t attribute;
  ptrdiff_t span;
  Dimension dimensions[15];

  size_t bytes() const {
    size_t total = elementSize;
    for (int i = 0; i < rank; ++i)
      total *= dimensions[i].upper - dimensions[i].lower + 1;
    return total;
  }
};

}  // namespace gpu_reduce
