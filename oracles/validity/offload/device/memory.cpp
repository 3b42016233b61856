#include "oracles/validity/offload/device/memory.h"

#include <cstring>

namespace gpu_reduce::offload {

bool Memory::Mapping::copiesAgree(Bytes part) {
  return std::memcmp(part.data(), hiddenAt(part.begin), part.size()) == 0;
}

void Memory::Mapping::swap() {
  // Constants are mapped too, and cannot be written.
  if (!copiesAgree(bytes))
    std::swap_ranges(hidden.data(), hidden.data() + hidden.size(), bytes.data());
  isShown = !isShown;
}

Memory::Mapping* Memory::overlapping(Bytes bytes) {
  const auto next = mappings_.upper_bound(bytes.begin);
  return next != mappings_.end() && next->second.bytes.begin < bytes.end ? &next->second : nullptr;
}

Memory::Mapping* Memory::holding(Bytes bytes) {
  Mapping* mapping = overlapping(bytes);
  return mapping && mapping->bytes.contains(bytes) ? mapping : nullptr;
}

Memory::Mapping& Memory::create(Bytes bytes, Site site, Address block) {
  queues_.forget(bytes, Device);
  attached_.erase(attached_.lower_bound(bytes.begin), attached_.lower_bound(bytes.end));
  shadow_.forEach(bytes, [&](Cell& cell, Bytes) {
    cell.missed[Device] = site;
    if (!cell.missed[Host])
      cell.directive = site;
  });
  const Bytes copy = Bytes::at(block ? block : allocate(bytes.size()), bytes.size());
  return *(copies_[copy.end] = &(mappings_[bytes.end] = {bytes, site, copy, block == 0}));
}

void Memory::erase(Mapping& mapping) {
  copies_.erase(mapping.hidden.end);
  if (mapping.ownsCopy)
    free(mapping.hidden.begin);
  const Address key = mapping.bytes.end;
  mappings_.erase(key);
}

Address Memory::allocate(size_t size) {
  std::vector<uint8_t> block(std::max<size_t>(size, 1), fill_);
  const auto address = Address(block.data());
  queues_.forget(Bytes::at(address, size), Device);
  blocks_[address] = std::move(block);
  return address;
}

void Memory::free(Address block) { blocks_.erase(block); }

bool Memory::isOfDevice(Address address) const {
  auto block = blocks_.upper_bound(address);
  if (block == blocks_.begin())
    return false;
  --block;
  return address - block->first < block->second.size();
}

Address Memory::deviceAddressOf(Address host) {
  Mapping* mapping = holding(Bytes::at(host, 1));
  return mapping ? Address(mapping->hiddenAt(host)) : 0;
}

void Memory::expose(Address host) {
  if (const Mapping* mapping = holding(Bytes::at(host, 1)))
    shadow_.forEachKnown(mapping->bytes, [&](Cell& cell, Bytes) {
      if (cell.missed[Device] == mapping->directive)
        cell.missed[Device] = 0;
    });
}

Address Memory::hostAddressOf(Address device) {
  const auto copy = copies_.upper_bound(device);
  if (copy == copies_.end() || !copy->second->hidden.contains(device))
    return 0;
  Mapping& mapping = *copy->second;
  if (mapping.isShown) {
    mapping.swap();
    std::erase(shown_, &mapping);
  }
  return mapping.bytes.begin + (device - mapping.hidden.begin);
}

void Memory::associate(Bytes host, Address block, Site site) {
  if (overlapping(host))
    return log_.add({Event::Kind::PartlyPresent, site, overlapping(host)->directive});
  ++create(host, site, block).holds[Structured];
  expose(host.begin);
}

/// The compiler has mapped the array's descriptor, which starts with the address of its data.
void Memory::declare(Bytes array, Site site) {
  for (auto& [end, mapping] : mappings_)
    if (mapping.directive == 0 && mapping.bytes.size() >= sizeof(Address) &&
        std::memcmp(mapping.bytes.data(), &array.begin, sizeof(Address)) == 0)
      attach(mapping.bytes);
  if (!overlapping(array))
    ++create(array, site).holds[Declared];
}

void Memory::release(Mapping& mapping, Site site) {
  Site dropped = 0;
  shadow_.forEach(mapping.bytes, [&](Cell& cell, Bytes part) {
    if (cell.missed[Host] && !cell.missed[Device] && mapping.copiesAgree(part))
      cell.missed[Host] = 0;
    dropped = dropped ? dropped : cell.missed[Host];
  });
  if (dropped)
    log_.add({Event::Kind::Dropped, site, dropped, mapping.directive});
  erase(mapping);
}

void Memory::copy(Mapping& mapping, Bytes bytes, Place to, Site site) {
  queues_.observe({bytes, site}, opposite(to));
  shadow_.forEach(bytes, [&](Cell& cell, Bytes part) {
    const bool isChanged = !mapping.copiesAgree(part);
    cell.missed[to] = isChanged || cell.missed[to] ? cell.missed[opposite(to)] : 0;
    if (!isChanged)
      return;
    queues_.observe({part, site, /*isWrite=*/true}, to);
    if (to == Host)
      std::memcpy(part.data(), mapping.hiddenAt(part.begin), part.size());
    else
      std::memcpy(mapping.hiddenAt(part.begin), part.data(), part.size());
  });
}

void Memory::attach(Bytes pointer) {
  if (Mapping* parent = holding(pointer)) {
    std::memcpy(parent->hiddenAt(pointer.begin), pointer.data(), pointer.size());
    shadow_.clear(pointer);
    attached_.insert(pointer.begin);
  }
}

Address Memory::startOf(Address address) {
  const Mapping* mapping = address + 1 == 0 ? nullptr : holding(Bytes::at(address, 1));
  return mapping ? mapping->bytes.begin : 0;
}

bool Memory::pointsToDevice(Bytes pointer) {
  bool isSetThere = false;
  shadow_.forEachKnown(pointer,
                       [&](const Cell& cell, Bytes) { isSetThere |= cell.missed[Host] != 0; });
  return isSetThere || attached_.contains(pointer.begin);
}

void Memory::enter(const Transfer& transfer, Hold hold, Site site) {
  if (transfer.kind == Transfer::Kind::Pointer)
    attach(transfer.bytes);
  if (transfer.kind == Transfer::Kind::DeviceAddress && !isOfDevice(transfer.bytes.begin))
    log_.add({Event::Kind::HostAddress, site});
  if (transfer.kind != Transfer::Kind::Data)
    return;
  if (Mapping* present = overlapping(transfer.bytes)) {
    const bool isOnlyDeclared =
        present->holds[Structured] + present->holds[Dynamic] == 0 && hold == Dynamic;
    ++present->holds[hold];
    if (!present->bytes.contains(transfer.bytes)) {
      if (!transfer.isImplicit)
        log_.add({Event::Kind::PartlyPresent, site, present->directive});
    } else if (transfer.toDevice && (transfer.always || isOnlyDeclared)) {
      copy(*present, transfer.bytes, Device, site);
      if (!transfer.always)
        log_.add({Event::Kind::Redeclared, site});
    }
    return;
  }
  if (transfer.mustBePresent)
    log_.add({Event::Kind::NotPresent, site});
  Mapping& mapping = create(transfer.bytes, site);
  ++mapping.holds[hold];
  if (transfer.toDevice)
    copy(mapping, mapping.bytes, Device, site);
}

void Memory::exit(const Transfer& transfer, Hold hold, Site site) {
  Mapping* mapping = transfer.kind == Transfer::Kind::Data ? overlapping(transfer.bytes) : nullptr;
  if (!mapping)
    return;
  mapping->holds[hold] = transfer.finalizes ? 0 : std::max(0, mapping->holds[hold] - 1);
  const bool isHeld = mapping->holds[Structured] + mapping->holds[Dynamic] > 0;
  const bool isDeclared = mapping->holds[Declared] > 0;
  const bool leaves = !isHeld && (!isDeclared || hold == Dynamic);
  if (transfer.toHost && (leaves || transfer.always) && mapping->bytes.contains(transfer.bytes)) {
    copy(*mapping, transfer.bytes, Host, site);
    if (isDeclared && !transfer.always)
      log_.add({Event::Kind::Redeclared, site});
  }
  if (!isHeld && !isDeclared)
    release(*mapping, site);
}

void Memory::update(const Transfer& transfer, Site site) {
  if (transfer.kind != Transfer::Kind::Data)
    return;
  if (Mapping* mapping = holding(transfer.bytes))
    copy(*mapping, transfer.bytes, transfer.toHost ? Host : Device, site);
  else if (transfer.mustBePresent)
    log_.add({Event::Kind::NotPresent, site});
}

bool Memory::show(Bytes bytes) {
  Mapping* mapping = overlapping(bytes);
  if (mapping && !mapping->isShown) {
    mapping->swap();
    shown_.push_back(mapping);
  }
  return mapping != nullptr;
}

bool Memory::isShown(Bytes bytes) {
  const Mapping* mapping = overlapping(bytes);
  return mapping && mapping->isShown;
}

void Memory::hideAll() {
  for (Mapping* mapping : shown_)
    mapping->swap();
  shown_.clear();
}

void Memory::observe(const Access& access, Place place) {
  queues_.observe(access, place);
  shadow_.forEachKnown(access.bytes, [&](Cell& cell, Bytes part) {
    if (access.isWrite) {
      cell.missed[place] = 0;
      cell.missed[opposite(place)] = access.site;
      return;
    }
    if (!cell.missed[place])
      return;
    Mapping* mapping = holding(part);
    if (!mapping || cell.missed[opposite(place)] || !mapping->copiesAgree(part))
      log_.add({.kind = place == Host ? Event::Kind::StaleOnHost : Event::Kind::StaleOnDevice,
                .site = access.site,
                .earlier = cell.missed[place],
                .directive = cell.directive,
                .isMapped = mapping != nullptr});
  });
}

void Memory::forget(Bytes bytes) {
  for (Mapping* stale; (stale = overlapping(bytes)) && !stale->isShown;)
    erase(*stale);
  shadow_.clear(bytes);
  queues_.forget(bytes, Host);
}

}  // namespace gpu_reduce::offload
