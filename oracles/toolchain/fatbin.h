// A fatbin: a header, then entries that each hold PTX or a cubin.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpu_reduce {

constexpr uint32_t kFatbinMagic = 0xBA55ED50;

struct FatbinHeader {
  uint32_t magic;
  uint16_t version, headerSize;
  uint64_t size;  ///< Of the entries.
};

struct FatbinEntry {
  static constexpr uint16_t kPtx = 1, kCubin = 2;
  static constexpr uint64_t kLz4 = 0x2000, kZstd = 0x8000;

  uint16_t kind, version;
  uint32_t headerSize;
  uint64_t paddedSize;
  uint32_t compressedSize, optionsOffset;
  uint16_t minorVersion, majorVersion;
  uint32_t architecture;
  uint32_t nameOffset, nameSize;
  uint64_t flags, reserved;
  uint64_t uncompressedSize;
};

struct FatbinMember {
  FatbinEntry entry;
  std::string_view payload;

  bool isPtx() const { return entry.kind == FatbinEntry::kPtx; }
  /// Empty if it is damaged.
  std::string content() const;
};

/// Its PTX and its cubins, for all architectures.
std::vector<FatbinMember> membersOf(std::string_view fatbin);

}  // namespace gpu_reduce
