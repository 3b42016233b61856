#include "support/hash.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/xxhash.h>

namespace gpu_reduce {

Hash hashOf(std::string_view bytes) {
  const llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  return {hash.low64, hash.high64};
}

Hasher& Hasher::add(uint64_t number) {
  parts_.append(reinterpret_cast<const char*>(&number), sizeof number);
  return *this;
}

Hasher& Hasher::add(const std::vector<std::string>& words) {
  for (const std::string& word : words)
    add(word);
  return add(words.size());
}

Hasher& Hasher::add(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables)
    add(name).add(value);
  return add(variables.size());
}

}  // namespace gpu_reduce
