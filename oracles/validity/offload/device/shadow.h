// Keeps a record for each place in the program's memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "oracles/validity/offload/device/events.h"

namespace gpu_reduce::offload {

using Address = uintptr_t;

struct Bytes {
  Address begin = 0, end = 0;

  static Bytes at(Address begin, size_t size) { return {begin, begin + size}; }
  static Bytes at(const void* begin, size_t size) { return at(Address(begin), size); }
  size_t size() const { return end - begin; }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  uint8_t* data() const { return reinterpret_cast<uint8_t*>(begin); }
  bool contains(Address address) const { return begin <= address && address < end; }
  bool contains(Bytes other) const { return begin <= other.begin && other.end <= end; }
};

enum Place : uint8_t { Host, Device };
inline Place opposite(Place place) { return place == Host ? Device : Host; }

struct Access {
  Bytes bytes;
  Site site = 0;
  bool isWrite = false, isAtomic = false;
};

/// A cell stands for a word of four bytes, until its page sees a smaller access.
template <typename Cell>
class Shadow {
 public:
  /// Calls `visit(Cell&, Bytes)` for each cell of the bytes.
  template <typename Visit>
  void forEach(Bytes bytes, Visit visit) {
    walk(bytes, /*creates=*/true, visit);
  }

  /// Leaves out pages that were never visited, whose cells are all blank.
  template <typename Visit>
  void forEachKnown(Bytes bytes, Visit visit) {
    if (!pages_.empty())
      walk(bytes, /*creates=*/false, visit);
  }

  void clear(Bytes bytes) {
    forEachKnown(bytes, [](Cell& cell, Bytes) { cell = {}; });
  }

 private:
  static constexpr size_t kPageSize = 4096, kWordSize = 4;

  struct Page {
    Address number = 0;
    size_t grain = kWordSize;
    std::vector<Cell> cells = std::vector<Cell>(kPageSize / kWordSize);

    void refine() {
      std::vector<Cell> fine(kPageSize);
      for (size_t byte = 0; byte < kPageSize; ++byte)
        fine[byte] = cells[byte / kWordSize];
      cells = std::move(fine);
      grain = 1;
    }
  };

  Page* find(Address number, bool creates) {
    Page*& recent = recent_[number % recent_.size()];
    if (recent && recent->number == number)
      return recent;
    if (!creates && !pages_.contains(number))
      return nullptr;
    recent = &pages_[number];
    recent->number = number;
    return recent;
  }

  template <typename Visit>
  void walk(Bytes bytes, bool creates, Visit& visit) {
    for (Address at = bytes.begin, end = 0; at < bytes.end; at = end) {
      end = std::min(bytes.end, (at / kPageSize + 1) * kPageSize);
      Page* page = find(at / kPageSize, creates);
      if (!page)
        continue;
      if (page->grain != 1 && (at | end) % kWordSize != 0)
        page->refine();
      Cell* cell = &page->cells[at % kPageSize / (page->grain == 1 ? 1 : kWordSize)];
      for (; at < end; at += page->grain)
        visit(*cell++, Bytes::at(at, page->grain));
    }
  }

  std::unordered_map<Address, Page> pages_;
  std::array<Page*, 256> recent_{};
};

}  // namespace gpu_reduce::offload
