// Content hashes, wide enough that equal hashes are taken for equal content.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gpu_reduce {

struct Hash {
  uint64_t low = 0, high = 0;
  auto operator<=>(const Hash&) const = default;
};

Hash hashOf(std::string_view bytes);

/// Hashes a sequence of values, keeping them apart.
class Hasher {
 public:
  Hasher& add(uint64_t number);
  Hasher& add(Hash hash) { return add(hash.low).add(hash.high); }
  Hasher& add(std::string_view bytes) { return add(hashOf(bytes)); }
  Hasher& add(const std::vector<std::string>& words);
  Hasher& add(const std::map<std::string, std::string>& variables);
  Hash finish() const { return hashOf(parts_); }

 private:
  std::string parts_;
};

}  // namespace gpu_reduce
