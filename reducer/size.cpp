#include "reducer/size.h"

#include <algorithm>
#include <bit>

namespace gpu_reduce {

unsigned significantBits(uint64_t bits, unsigned width) {
  const uint64_t mask = ~uint64_t{0} >> (64 - width);
  return std::min(std::bit_width(bits & mask), std::bit_width(~bits & mask) + 2);
}

Size::Size(CodeSize code, const Case& of) : units(code.units), codeDetail(code.detail) {
  if (!of.launch)
    return;
  threads = of.launch->threads();
  dataBytes = of.launch->sharedBytes;
  for (const Argument& argument : of.launch->arguments) {
    dataBytes += argument.bytes.size() + (argument.role != Argument::Role::Parameter);
    dataDetail += argument.pointers.size() + (argument.address != 0);
    for (const TensorMap& map : argument.tensorMaps) {
      dataDetail += map.swizzle + map.promotion + map.fillsWithNan;
      for (const uint64_t extent : map.dimensions)
        dataDetail += std::bit_width(extent);
    }
    dataDetail += argument.isBuffer
                      ? !argument.bytes.allZeros()
                      : significantBits(toBits(argument.bytes.view()), 8 * bytesOf(argument.type));
  }
}

}  // namespace gpu_reduce
