// Bytes with their shadows, in pages that are made when they are first touched.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "languages/ptx/interpreter/value.h"

namespace gpu_reduce::ptx::interpreter {

static_assert(std::endian::native == std::endian::little, "memory is copied as the GPU has it");

/// One access by one thread, as the race detector numbers them. 0 is none.
using AccessId = uint32_t;

/// The latest accesses to a few bytes.
struct History {
  AccessId weakWrite = 0;
  AccessId strongWrite = 0;  ///< Only if it came after the weak one.
  std::array<AccessId, 2> reads{};

  bool empty() const { return (weakWrite | strongWrite | reads[0]) == 0; }
  AccessId lastWrite() const { return strongWrite != 0 ? strongWrite : weakWrite; }
};

struct Page {
  static constexpr uint64_t kSize = Overlay::kPageSize;

  std::vector<uint8_t> bytes;
  std::vector<uint8_t> undefined;    ///< A bit for each bit. Empty stands for zeros.
  std::vector<uint8_t> unspecified;  ///< A flag for each byte. Likewise.
  /// One for every 2^`grain` bytes. The grain shrinks to the narrowest access.
  std::vector<History> histories;
  uint8_t grain = 2;
  bool written = false;

  /// These move 1, 2, 4 or 8 bytes of one of the planes above, unless it is empty.
  static uint64_t read(const std::vector<uint8_t>& plane, size_t at, unsigned size) {
    if (plane.empty())
      return 0;
    switch (size) {
      case 1: return plane[at];
      case 2: return readAs<uint16_t>(&plane[at]);
      case 4: return readAs<uint32_t>(&plane[at]);
      default: return readAs<uint64_t>(&plane[at]);
    }
  }

  static void write(std::vector<uint8_t>& plane, size_t at, unsigned size, uint64_t bits) {
    if (plane.empty())
      return;
    switch (size) {
      case 1: plane[at] = bits; break;
      case 2: std::memcpy(&plane[at], &bits, 2); break;
      case 4: std::memcpy(&plane[at], &bits, 4); break;
      default: std::memcpy(&plane[at], &bits, 8);
    }
  }

  template <typename T>
  static T readAs(const uint8_t* from) {
    T bits;
    std::memcpy(&bits, from, sizeof bits);
    return bits;
  }
};

class Storage {
 public:
  /// Uninitialised memory.
  explicit Storage(uint64_t size) : size_(size), startsUndefined_(true) {}
  /// Memory that starts with `initial`, which must outlive it, and goes on with zeros.
  Storage(uint64_t size, std::string_view initial) : size_(size), initial_(initial) {}

  Page& pageAt(uint64_t offset) {
    const uint64_t number = offset / Page::kSize;
    return recent_.page && recent_.number == number ? *recent_.page : findPage(number);
  }

  /// The pages that have been touched, by number.
  const std::unordered_map<uint64_t, Page>& pages() const { return pages_; }

  /// `size` is 1, 2, 4 or 8, and divides `offset`.
  [[gnu::always_inline]] Datum load(uint64_t offset, unsigned size) {
    const Page& page = pageAt(offset);
    const size_t at = offset % Page::kSize;
    const uint64_t undefined = Page::read(page.undefined, at, size);
    return {Page::read(page.bytes, at, size), undefined,
            Page::read(page.unspecified, at, size) != 0,
            undefined != 0 ? originAt(offset + std::countr_zero(undefined) / 8) : nullptr};
  }

  [[gnu::always_inline]] void store(uint64_t offset, unsigned size, const Datum& datum) {
    Page& page = pageAt(offset);
    const size_t at = offset % Page::kSize;
    page.written = true;
    Page::write(page.bytes, at, size, datum.bits);
    Page::write(page.undefined, at, size, 0);
    Page::write(page.unspecified, at, size, 0);
    if (datum.undefined != 0 || datum.unspecified)
      taint(offset, size, datum);
  }

  /// The instruction that first read the undefined bits which were stored here, if any were.
  const Instruction* originAt(uint64_t offset) const;

 private:
  /// A copy of a Storage must not point to the pages of the original.
  struct RecentPage {
    RecentPage() = default;
    RecentPage(const RecentPage&) {}
    RecentPage& operator=(const RecentPage&) = delete;

    uint64_t number = 0;
    Page* page = nullptr;
  };

  Page& findPage(uint64_t number);
  void taint(uint64_t offset, unsigned size, const Datum& datum);

  uint64_t size_;
  std::string_view initial_;
  bool startsUndefined_ = false;
  std::unordered_map<uint64_t, Page> pages_;
  std::map<uint64_t, const Instruction*> origins_;  ///< By byte.
  RecentPage recent_;
};

}  // namespace gpu_reduce::ptx::interpreter
