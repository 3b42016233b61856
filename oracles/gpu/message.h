// Numbers and bytes, written to a message and read back in the same order.
#pragma once

#include <string>
#include <utility>

#include "reducer/element.h"
#include "support/blob.h"
#include "support/dim3.h"
#include "support/error.h"
#include "support/process.h"

namespace gpu_reduce::gpu {

class Writer {
 public:
  void number(uint64_t value) { message_ += toBytes(value, sizeof value); }
  void bytes(std::string_view value) {
    number(value.size());
    message_ += value;
  }
  void time(Seconds value) { number(static_cast<uint64_t>(value.count() * 1e9)); }
  void extent(Dim3 value) {
    for (const uint32_t part : {value.x, value.y, value.z})
      number(part);
  }
  std::string finish() { return std::move(message_); }

 private:
  std::string message_;
};

class Reader {
 public:
  explicit Reader(const Blob& message) : message_(message) {}

  uint64_t number(uint64_t most = UINT64_MAX) {
    const uint64_t value = toBits(take(sizeof value));
    require(value <= most);
    return value;
  }
  std::string_view bytes() { return take(number()); }
  Blob blob() {
    const std::string_view part = bytes();
    return message_.slice(position_ - part.size(), part.size());
  }
  Seconds time() { return Seconds(static_cast<double>(number(INT64_MAX)) / 1e9); }
  Dim3 extent() {
    const auto part = [&] { return static_cast<uint32_t>(number(UINT32_MAX)); };
    return {part(), part(), part()};
  }

  static void require(bool condition) {
    if (!condition)
      throw Error("a message to or from the GPU worker is damaged");
  }

 private:
  std::string_view take(size_t size) {
    require(size <= message_.size() - position_);
    return message_.view().substr(std::exchange(position_, position_ + size), size);
  }

  const Blob& message_;
  size_t position_ = 0;
};

}  // namespace gpu_reduce::gpu
