// A launch of a kernel with its data, as a case states it and as the interpreter and the GPU run
// it.
#pragma once

#include <string>
#include <vector>

#include "support/blob.h"
#include "support/dim3.h"
#include "support/element.h"

namespace gpu_reduce {

struct Argument {
  bool isBuffer = false;  ///< The kernel receives the address of the bytes, not the bytes.
  Element type = Element::U32;
  /// A buffer's content or a scalar's value. A struct passed by value is a scalar of several U8.
  Blob bytes;

  static Argument buffer(Blob bytes, Element type = Element::U32) {
    return {true, type, std::move(bytes)};
  }
  static Argument scalar(uint64_t bits, Element type) {
    return {false, type, Blob(toBytes(bits, bytesOf(type)))};
  }

  bool operator==(const Argument&) const = default;
};

struct Launch {
  std::string kernel;  ///< May be empty if there is only one.
  Dim3 grid, block;
  uint32_t sharedBytes = 0;
  std::vector<Argument> arguments;  ///< One for each parameter, and of its size.

  uint64_t threads() const { return grid.volume() * block.volume(); }
  Hash hash() const;
};

}  // namespace gpu_reduce
