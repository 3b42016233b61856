// Reads a record of a binary format, wherever it is aligned.
#pragma once

#include <cstring>
#include <string_view>

namespace gpu_reduce {

/// A default value where the bytes end too soon.
template <typename Plain>
Plain unpack(std::string_view bytes, size_t offset = 0) {
  Plain value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace gpu_reduce
