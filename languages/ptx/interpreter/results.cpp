#include "languages/ptx/interpreter/results.h"

#include <map>

#include "languages/ptx/interpreter/stop.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// Further into a large buffer, half of an address is too like any other number.
constexpr uint64_t kTellingBytes = 1 << 16;
/// The heap may have any number of blocks.
constexpr size_t kTellingAllocations = 32;

/// Those that a kernel can write, in the order of the arguments.
std::vector<Allocation> buffersOf(const Machine& machine) {
  std::vector<Allocation> buffers;
  for (const Allocation& allocation : machine.memory.allocations(Space::Global))
    if (allocation.kind == Allocation::Kind::Buffer)
      buffers.push_back(allocation);
  std::ranges::sort(buffers, {}, &Allocation::index);
  return buffers;
}

/// By offset.
std::map<uint64_t, const Page*> writtenPages(const Allocation& buffer) {
  std::map<uint64_t, const Page*> pages;
  for (const auto& [number, page] : buffer.storage->pages())
    if (page.written)
      pages.emplace(number * Page::kSize, &page);
  return pages;
}

AccessId lastWrite(const Page& page, size_t at) {
  return page.histories.empty() ? 0 : page.histories[at >> page.grain].lastWrite();
}

void findAddresses(Machine& machine, const AddressSieve& sieve, const Page& page) {
  for (size_t at = 0; at < page.bytes.size() && !machine.result.firstOpen; at += sizeof(uint32_t)) {
    uint32_t word = 0;
    std::memcpy(&word, &page.bytes[at], sizeof word);
    if (sieve.matches(word) && lastWrite(page, at) != 0)
      machine.markOpen(*machine.races.eventOf(lastWrite(page, at)).instruction);
  }
}

void addUnspecified(std::vector<BufferRange>& ranges, uint32_t argument, uint64_t offset) {
  if (!ranges.empty() && ranges.back().argument == argument &&
      ranges.back().offset + ranges.back().size == offset)
    ++ranges.back().size;
  else
    ranges.push_back({argument, offset, 1});
}

/// The bits of a buffer's byte that a mask of its elements has.
uint8_t maskAt(const Machine& machine, const Allocation& buffer, std::string Padding::* which,
               uint64_t offset) {
  const std::vector<Padding>& padding = machine.options.padding;
  if (buffer.index >= padding.size() || (padding[buffer.index].*which).empty())
    return 0;
  const std::string& mask = padding[buffer.index].*which;
  return mask[offset % mask.size()];
}

[[noreturn]] void reportUnset(const Machine& machine, const Allocation& buffer, AccessId write,
                              uint64_t offset) {
  const Event& event = machine.races.eventOf(write);
  const Instruction* origin = buffer.storage->originAt(offset);
  stopAt(machine, *event.instruction, Execution::Status::Undefined, "uninitialised",
         fmt::format("{} leaves an uninitialised value in {}{}",
                     nameThread(machine, event.block, machine.races.threadOf(write)),
                     nameAddress(machine, buffer, buffer.base + offset),
                     nameOrigin(machine, origin != event.instruction ? origin : nullptr)));
}

/// For a byte of a buffer that has uninitialised bits.
void settleUnset(Machine& machine, const Allocation& buffer, const Page& page, uint64_t offset) {
  constexpr uint8_t kGarbage = 0xA5;
  const size_t at = offset % Page::kSize;
  const uint8_t unset = page.undefined[at];
  const uint8_t inValue = unset & ~maskAt(machine, buffer, &Padding::always, offset);
  const Author author = machine.options.author;
  Datum datum = buffer.storage->load(offset, 1);
  datum.bits = (datum.bits & ~unset) | (kGarbage & unset);
  datum.undefined = 0;
  if (inValue != 0 && author != Author::Side) {
    const Instruction* origin = datum.origin;
    const bool isCopyOfRegister = origin && (origin->opcode == "st" || origin->opcode == "mov");
    if (author == Author::Compiler && isCopyOfRegister)
      machine.tolerate(Idiom::UnsetStore, *origin);
    else if ((inValue & ~maskAt(machine, buffer, &Padding::atTimes, offset)) != 0)
      reportUnset(machine, buffer, lastWrite(page, at), offset);
    datum.unspecified = true;
  }
  buffer.storage->store(offset, 1, datum);
}

}  // namespace

AddressSieve::AddressSieve(const Memory& memory) {
  for (const Space space : {Space::Global, Space::Shared, Space::Const}) {
    const std::span<const Allocation> all = memory.allocations(space);
    for (const Allocation& allocation : all.first(std::min(all.size(), kTellingAllocations))) {
      if (allocation.size == 0)
        continue;
      const uint64_t generic = windowOf(space) + allocation.base;
      add(generic, std::min(allocation.size, kTellingBytes));
      add(generic >> 32, 0);
    }
  }
  add(windowOf(Space::Local) >> 32, 0);
}

void AddressSieve::add(uint32_t first, uint32_t extent) {
  ranges_.emplace_back(first, extent);
  prefixes_.set(first >> 20).set((first + extent) >> 20);
}

bool AddressSieve::matches(uint32_t word) const {
  return word != 0 && prefixes_[word >> 20] && std::ranges::any_of(ranges_, [&](const auto& range) {
           return word - range.first <= range.second;
         });
}

void collectBuffers(Machine& machine) {
  Execution& result = machine.result;
  const AddressSieve sieve(machine.memory);
  result.printsUnspecified |= machine.hasArbitraryFlow;
  for (const Allocation& buffer : buffersOf(machine)) {
    if (machine.hasArbitraryFlow && buffer.size != 0)
      result.unspecified.push_back({buffer.index, 0, buffer.size});
    for (const auto& [offset, page] : writtenPages(buffer)) {
      const size_t length = std::min(Page::kSize, buffer.size - offset);
      result.buffers[buffer.index].setPages(
          offset / Page::kSize, {reinterpret_cast<const char*>(page->bytes.data()), length});
      findAddresses(machine, sieve, *page);
      if (!machine.hasArbitraryFlow && !page->unspecified.empty())
        for (size_t at = 0; at < length; ++at)
          if (page->unspecified[at] != 0)
            addUnspecified(result.unspecified, buffer.index, offset + at);
    }
    machine.launch.arguments[buffer.index].restorePointers(machine.memory.addressesOfArguments(),
                                                           result.buffers[buffer.index]);
  }
}

void checkBuffers(Machine& machine) {
  for (const Allocation& buffer : buffersOf(machine))
    for (const auto& [offset, page] : writtenPages(buffer))
      for (size_t at = 0; at < page->undefined.size(); ++at)
        if (page->undefined[at] != 0)
          settleUnset(machine, buffer, *page, offset + at);
}

}  // namespace gpu_reduce::ptx::interpreter
