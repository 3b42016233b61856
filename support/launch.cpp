#include "support/launch.h"

namespace gpu_reduce {

Hash Launch::hash() const {
  Hasher hasher;
  hasher.add(kernel).add(sharedBytes);
  for (const Dim3& extent : {grid, block})
    hasher.add(extent.x).add(extent.y).add(extent.z);
  for (const Argument& argument : arguments)
    hasher.add(argument.isBuffer).add(nameOf(argument.type)).add(argument.bytes.hash());
  return hasher.finish();
}

}  // namespace gpu_reduce
