#include "support/launch.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ranges>

#include "support/wire.h"

namespace gpu_reduce {
namespace {

using Role = Argument::Role;

/// Keeps the arguments at these positions, in this order.
void rearrange(std::vector<Argument>& arguments, const std::vector<size_t>& order) {
  std::map<uint64_t, uint64_t> moved;
  std::vector<Argument> kept;
  for (const size_t position : order) {
    moved[position] = kept.size();
    kept.push_back(std::move(arguments[position]));
  }
  for (Argument& argument : kept) {
    std::erase_if(argument.pointers,
                  [&](const Relocation& pointer) { return !moved.contains(pointer.target); });
    for (Relocation& pointer : argument.pointers)
      pointer.target = moved[pointer.target];
    std::erase_if(argument.tensorMaps,
                  [&](const TensorMap& map) { return !argument.tensorOf(map); });
  }
  arguments = std::move(kept);
}

std::vector<size_t> positionsUpTo(size_t count) {
  std::vector<size_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

}  // namespace

Argument Argument::part(uint64_t offset, uint64_t size) const {
  Argument result = *this;
  result.bytes = bytes.slice(offset, size);
  result.address += address != 0 ? offset : 0;
  result.pointers.clear();
  for (const Relocation& pointer : pointers)
    if (pointer.offset >= offset && pointer.offset + kPointerSize <= offset + size)
      result.pointers.push_back({pointer.offset - offset, pointer.target, pointer.addend});
  result.tensorMaps.clear();
  for (const TensorMap& map : tensorMaps)
    if (map.offset >= offset && map.offset + TensorMap::kSize <= offset + size)
      result.tensorMaps.emplace_back(map).offset -= offset;
  return result;
}

const Relocation* Argument::tensorOf(const TensorMap& map) const {
  const auto found = std::ranges::find(pointers, map.offset, &Relocation::offset);
  return found != pointers.end() && map.offset + TensorMap::kSize <= bytes.size() ? &*found
                                                                                  : nullptr;
}

std::string Argument::relocated(std::span<const uint64_t> addresses) const {
  std::string filled(bytes.view());
  for (const auto& [offset, target, addend] : pointers)
    filled.replace(offset, kPointerSize, toBytes(addresses[target] + addend, kPointerSize));
  return filled;
}

void Argument::restorePointers(std::span<const uint64_t> addresses, Overlay& result) const {
  std::map<size_t, std::string> pages;
  for (const auto& [offset, target, addend] : pointers) {
    const size_t number = offset / Overlay::kPageSize, at = offset % Overlay::kPageSize;
    std::string& page = pages.try_emplace(number, result.page(number)).first->second;
    if (toBits(page.substr(at, kPointerSize)) == addresses[target] + addend)
      page.replace(at, kPointerSize, bytes.view().substr(offset, kPointerSize));
  }
  for (const TensorMap& map : tensorMaps) {
    for (uint64_t offset = map.offset; offset < map.offset + TensorMap::kSize;
         offset += TensorMap::kAlignment) {
      const size_t number = offset / Overlay::kPageSize, at = offset % Overlay::kPageSize;
      pages.try_emplace(number, result.page(number))
          .first->second.replace(at, TensorMap::kAlignment,
                                 bytes.view().substr(offset, TensorMap::kAlignment));
    }
  }
  for (const auto& [number, page] : pages)
    result.setPages(number, page);
}

size_t Launch::parameterCount() const {
  return std::ranges::count(arguments, Role::Parameter, &Argument::role);
}

bool Launch::isPlain() const {
  return !isCooperative && cluster == Dim3() && limits == ContextLimits() &&
         std::ranges::all_of(arguments, [](const Argument& argument) {
           return argument.role == Role::Parameter && argument.address == 0 &&
                  argument.pointers.empty();
         });
}

Hash Launch::hash() const {
  Hasher hasher;
  hasher.add(kernel).add(sharedBytes);
  for (const Dim3& extent : {grid, block})
    hasher.add(extent.x).add(extent.y).add(extent.z);
  for (const Argument& argument : arguments)
    hasher.add(argument.isBuffer).add(nameOf(argument.type)).add(argument.bytes.hash());
  if (isPlain())
    return hasher.finish();
  hasher.add(isCooperative).add(limits.stack).add(limits.prints).add(limits.heap);
  hasher.add(cluster.x).add(cluster.y).add(cluster.z);
  for (const Argument& argument : arguments) {
    hasher.add(static_cast<uint64_t>(argument.role)).add(argument.variable).add(argument.address);
    for (const auto& [offset, target, addend] : argument.pointers)
      hasher.add(offset).add(target).add(static_cast<uint64_t>(addend));
    for (const TensorMap& map : argument.tensorMaps)
      hasher.add(wire::encoded(map));
  }
  return hasher.finish();
}

void Launch::remove(const std::set<size_t>& positions) {
  std::set<uint64_t> targets;
  for (size_t position = 0; position < arguments.size(); ++position)
    if (!positions.contains(position))
      for (const Relocation& pointer : arguments[position].pointers)
        targets.insert(pointer.target);
  std::vector<size_t> order;
  for (size_t position = 0; position < arguments.size(); ++position) {
    Argument& argument = arguments[position];
    const bool isNeeded = targets.contains(position) || argument.address != 0;
    if (positions.contains(position) && (argument.role != Role::Parameter || !isNeeded))
      continue;
    if (positions.contains(position))
      argument.role = Role::Memory;
    order.push_back(position);
  }
  rearrange(arguments, order);
}

void Launch::findPointers(const std::map<uint64_t, size_t>& buffers) {
  if (buffers.empty())
    return;
  const uint64_t lowest = buffers.begin()->first,
                 highest =
                     buffers.rbegin()->first + arguments[buffers.rbegin()->second].bytes.size();
  for (Argument& holder : arguments) {
    const uint64_t size = holder.bytes.allZeros() ? 0 : holder.bytes.size();
    for (uint64_t offset = 0, word = 0; offset + kPointerSize <= size; offset += kPointerSize) {
      std::memcpy(&word, holder.bytes.data() + offset, kPointerSize);
      if (word < lowest || word > highest)
        continue;
      const auto [address, target] = *std::prev(buffers.upper_bound(word));
      if (word - address <= arguments[target].bytes.size())
        holder.pointers.push_back({offset, target, static_cast<int64_t>(word - address)});
    }
  }
}

void Launch::normalise() {
  std::vector<size_t> order = positionsUpTo(arguments.size());
  std::set<size_t> passed;
  for (size_t position = 0; position < arguments.size(); ++position) {
    Argument& argument = arguments[position];
    std::erase_if(argument.pointers, [&](const Relocation& pointer) {
      return pointer.offset + kPointerSize > argument.bytes.size() ||
             pointer.target >= arguments.size() || !arguments[pointer.target].isBuffer;
    });
    if (!argument.isPointer() || argument.pointers[0].addend != 0)
      continue;
    if (const size_t target = argument.pointers[0].target; arguments[target].role == Role::Memory) {
      arguments[target].role = Role::Parameter;
      order[position] = target;
      passed.insert(target);
    }
  }
  for (const size_t target : std::views::reverse(passed))
    order.erase(order.begin() + static_cast<ptrdiff_t>(target));
  std::ranges::stable_sort(order, {}, [&](size_t position) { return arguments[position].role; });
  rearrange(arguments, order);
}

}  // namespace gpu_reduce
