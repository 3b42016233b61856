// Plain data as bytes, for messages between two of our programs from the same build.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "support/blob.h"
#include "support/error.h"

namespace gpu_reduce::wire {

// A value is trivially copyable, a Blob, a container of values, or a struct that lists its own:
//
//   static auto fields(auto& self) { return std::tie(self.name, self.text); }

template <typename T>
concept Map = requires { typename T::mapped_type; };

template <typename T>
void encode(const T& value, std::string& bytes) {
  if constexpr (requires { T::fields(value); }) {
    std::apply([&](const auto&... field) { (encode(field, bytes), ...); }, T::fields(value));
  } else if constexpr (std::is_same_v<T, Blob>) {
    encode(value.view(), bytes);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    encode(value.size(), bytes);
    bytes += value;
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (requires { value.second; }) {
    encode(value.first, bytes);
    encode(value.second, bytes);
  } else {
    encode(value.size(), bytes);
    for (const auto& element : value)
      encode(element, bytes);
  }
}

template <typename... Values>
std::string encoded(const Values&... values) {
  std::string bytes;
  (encode(values, bytes), ...);
  return bytes;
}

inline void require(bool isIntact) {
  if (!isIntact)
    throw Error("a message from or to a worker is damaged");
}

/// Takes values off the front of a message, which must outlive it. Throws an Error if that is
/// damaged.
class Reader {
 public:
  explicit Reader(std::string_view message) : rest_(message) {}
  /// The blobs that are read then share its memory.
  explicit Reader(const Blob& message) : rest_(message.view()), whole_(&message) {}

  template <typename T>
  T read() {
    T value{};
    readInto(value);
    return value;
  }

 private:
  std::string_view take(size_t size) {
    require(size <= rest_.size());
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  template <typename T>
  void readInto(T& value) {
    if constexpr (requires { T::fields(value); }) {
      std::apply([&](auto&... field) { (readInto(field), ...); }, T::fields(value));
    } else if constexpr (std::is_same_v<T, Blob>) {
      const auto part = read<std::string_view>();
      value = whole_ ? whole_->slice(part.data() - whole_->data(), part.size())
                     : Blob(std::string(part));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      value = take(read<size_t>());
    } else if constexpr (std::is_same_v<T, bool>) {
      value = read<uint8_t>() != 0;
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else if constexpr (Map<T>) {
      for (auto left = read<size_t>(); left > 0; --left)
        readInto(value[read<typename T::key_type>()]);
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      require(read<size_t>() == value.size());
      for (auto& element : value)
        readInto(element);
    } else {
      for (auto left = read<size_t>(); left > 0; --left)
        value.insert(value.end(), read<typename T::value_type>());
    }
  }

  std::string_view rest_;
  const Blob* whole_ = nullptr;
};

template <typename T>
T decoded(const auto& message) {
  return Reader(message).read<T>();
}

}  // namespace gpu_reduce::wire
