#include "oracles/toolchain/fatbin.h"

#include <llvm/ADT/StringRef.h>
#include <lz4.h>
#include <zstd.h>

#include "support/unpack.h"

namespace gpu_reduce {

std::string FatbinMember::content() const {
  if ((entry.flags & (FatbinEntry::kLz4 | FatbinEntry::kZstd)) == 0)
    return std::string(payload);
  const std::string_view packed = payload.substr(0, entry.compressedSize);
  std::string bytes(entry.uncompressedSize, '\0');
  const size_t size =
      (entry.flags & FatbinEntry::kZstd) != 0
          ? ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size())
          : LZ4_decompress_safe(packed.data(), bytes.data(), packed.size(), bytes.size());
  return size == bytes.size() ? bytes : "";
}

std::vector<FatbinMember> membersOf(std::string_view fatbin) {
  std::vector<FatbinMember> members;
  llvm::StringRef rest = llvm::StringRef(fatbin).substr(unpack<FatbinHeader>(fatbin).headerSize);
  for (FatbinEntry entry{}; (entry = unpack<FatbinEntry>(rest)).headerSize > 0;) {
    rest = rest.substr(entry.headerSize);
    if (entry.kind <= FatbinEntry::kCubin)
      members.push_back({entry, rest.substr(0, entry.paddedSize)});
    rest = rest.substr(entry.paddedSize);
  }
  return members;
}

}  // namespace gpu_reduce
