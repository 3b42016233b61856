// Runs the kernel again in ways that the ISA also allows, and takes what changes as the measure.
#include "languages/ptx/interpreter/allowed.h"

#include <fmt/core.h>

#include <cstring>
#include <deque>
#include <future>
#include <map>

#include "languages/ptx/interpreter/envelope.h"
#include "languages/ptx/interpreter/fusion.h"
#include "languages/ptx/interpreter/stored_formats.h"
#include "languages/ptx/parser.h"

namespace gpu_reduce::ptx {
namespace {

constexpr size_t kPageSize = Overlay::kPageSize;

/// Short runs get more variants: they are cheap, and have few elements to show that a store varies.
constexpr uint64_t kShortRunSteps = 1 << 16;
constexpr uint32_t kVariantsOfShortRun = 24;
constexpr uint32_t kVariantsOfLongRun = 8;

/// Variants 1 and 2 take everything to its two extremes, on the text as it is.
constexpr uint32_t kUnfusedVariants = 2;

/// Long, and with so little data that several runs fit in memory at once.
bool isWorthAThread(const Launch& launch, const Execution& run) {
  uint64_t bytes = 0;
  for (const Argument& argument : launch.arguments)
    bytes += argument.bytes.size();
  return run.steps > (1 << 22) && bytes <= (64 << 20);
}

Fusion fusionFor(uint32_t variant) {
  using enum Fusion::Which;
  constexpr Fusion::Which kFirstOnes[] = {None, None, None, First, Second};
  return {variant < std::size(kFirstOnes) ? kFirstOnes[variant] : Random, variant};
}

/// An instruction that writes to buffers.
struct Store {
  unsigned elementBytes = 0;
  std::vector<Format> formats;  ///< Those that its elements may have or be packed from.
  bool varies = false;          ///< Whether the variants differ in any byte that it wrote.
};

/// What the variants did to one page of a buffer.
struct OpenPage {
  std::vector<Store*> writers;        ///< The last for each byte. Empty if there is none at all.
  std::vector<std::string> versions;  ///< Those that differ from the reference's.
  std::string
      relocated;  ///< With nothing changed but addresses. Empty if that makes no difference.
};

/// By argument and page number.
using Pages = std::map<std::pair<uint32_t, uint64_t>, OpenPage>;

/// Notes which instruction wrote each byte.
class StoreRecorder : public Observer {
 public:
  StoreRecorder(const Module& module, std::deque<Store>& stores, Pages& pages) : pages_(pages) {
    for (auto& [instruction, formats] : storedFormats(module)) {
      const std::vector<Type> types = instruction->types();
      // A bulk copy has no type, and moves whatever was stored before.
      const unsigned untyped = std::ranges::count(formats, kDouble) != 0 ? 8 : 4;
      const unsigned bytes = types.empty() ? untyped : std::min(types.front().bytes(), 8U);
      std::erase_if(formats, [&](Format format) { return format.bits() > 8 * bytes; });
      stores_[instruction] = &stores.emplace_back(Store{bytes, std::move(formats)});
    }
  }

  void reached(const Instruction&, Lanes, LaneMask) override {}
  void wrote(const Instruction&, Lanes, uint32_t, std::span<const uint64_t, kWarpSize>) override {}

  void accessed(const Instruction& instruction, const BufferAccess& access) override {
    if (!access.writes)
      return;
    std::vector<Store*>& writers = pages_[{access.argument, access.offset / kPageSize}].writers;
    writers.resize(kPageSize);
    const size_t start = access.offset % kPageSize;
    std::fill_n(&writers[start], std::min<size_t>(access.size, kPageSize - start),
                stores_[&instruction]);
  }

 private:
  Pages& pages_;
  std::unordered_map<const Instruction*, Store*> stores_;
};

uint64_t littleEndian(std::string_view bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

std::vector<std::string> sorted(std::vector<std::string> prints) {
  std::ranges::sort(prints);
  return prints;
}

/// Whether one of the sorted, disjoint ranges holds a byte.
bool covers(const std::vector<BufferRange>& ranges, uint32_t argument, uint64_t offset) {
  const auto after = std::ranges::upper_bound(
      ranges, std::pair(argument, offset), {},
      [](const BufferRange& range) { return std::pair(range.argument, range.offset); });
  if (after == ranges.begin())
    return false;
  const BufferRange& range = *std::prev(after);
  return range.argument == argument && offset - range.offset < range.size;
}

}  // namespace

struct AllowedResults::Bounds {
  std::vector<Overlay> reference;
  std::deque<Store> stores;
  Pages pages;
  std::vector<std::vector<BufferRange>> unspecified;  ///< Of each run.
  /// A variant did not finish, so nothing is known of the outcomes that lie that way.
  bool unbounded = false;
  bool fixesPrints = true;
  std::string cause;

  void explore(const Module& module, const Launch& launch, Options options, const Execution& first);
  void addVersions(uint32_t argument, const Overlay& buffer, bool onlyRelocated);
  void markVaryingStores();

  /// Whether a byte may have any value: it is unspecified, or in an element made from an address.
  bool isFree(uint32_t argument, uint64_t offset) const;

  /// The element of `bytes` bytes around an offset.
  Envelope envelopeAt(uint32_t argument, uint64_t offset, unsigned bytes) const;
  bool allowsAs(uint32_t argument, uint64_t offset, std::string_view actual, unsigned bytes,
                std::optional<Format> format, bool mayVary) const;
  const Store* writerOf(uint32_t argument, uint64_t offset) const;
};

void AllowedResults::Bounds::explore(const Module& module, const Launch& launch, Options options,
                                     const Execution& first) {
  // The interpreter lays out memory by a hash of the text. So variant 0 of another text differs
  // from the reference in addresses alone.
  const Module unfused = parse(Blob(fuse(module, {}) + "\n"), options.fileName);
  StoreRecorder recorder(unfused, stores, pages);
  const std::vector<std::string> prints = sorted(first.prints);
  const uint32_t count = first.steps < kShortRunSteps ? kVariantsOfShortRun : kVariantsOfLongRun;
  options.stepLimit = 16 * first.steps + (1 << 20);

  const auto runVariant = [&](uint32_t variant) {
    Options own = options;
    own.variant = variant;
    own.observer = variant <= kUnfusedVariants ? &recorder : nullptr;
    if (variant <= kUnfusedVariants)
      return interpret(unfused, launch, own);
    return interpret(parse(Blob(fuse(module, fusionFor(variant))), own.fileName), launch, own);
  };
  // The variants that share the recorder take turns.
  std::vector<std::future<Execution>> runs;
  for (uint32_t variant = 0; variant <= count; ++variant) {
    const bool beside = variant > kUnfusedVariants && isWorthAThread(launch, first);
    runs.push_back(
        std::async(beside ? std::launch::async : std::launch::deferred, runVariant, variant));
  }

  for (uint32_t variant = 0; variant <= count && !unbounded; ++variant) {
    Execution run = runs[variant].get();
    unbounded = run.status != first.status || run.buffers.size() != reference.size();
    fixesPrints &= !unbounded && !run.printsUnspecified && sorted(run.prints) == prints;
    for (uint32_t argument = 0; argument < reference.size() && !unbounded; ++argument)
      addVersions(argument, run.buffers[argument], variant == 0);
    unspecified.push_back(std::move(run.unspecified));
  }
  markVaryingStores();
}

void AllowedResults::Bounds::addVersions(uint32_t argument, const Overlay& buffer,
                                         bool onlyRelocated) {
  const auto add = [&](uint64_t number) {
    if (buffer.page(number) == reference[argument].page(number))
      return;
    OpenPage& page = pages[{argument, number}];
    (onlyRelocated ? page.relocated : page.versions.emplace_back()) = buffer.page(number);
  };
  for (const auto& [number, bytes] : buffer.changedPages())
    add(number);
  for (const auto& [number, bytes] : reference[argument].changedPages())
    if (!buffer.changedPages().contains(number))
      add(number);
}

void AllowedResults::Bounds::markVaryingStores() {
  for (const auto& [key, page] : pages) {
    if (page.writers.empty())
      continue;
    const std::string_view expected = reference[key.first].page(key.second);
    for (const std::string& version : page.versions)
      for (size_t at = 0; at < version.size(); ++at)
        if (version[at] != expected[at] && page.writers[at])
          page.writers[at]->varies = true;
  }
}

const Store* AllowedResults::Bounds::writerOf(uint32_t argument, uint64_t offset) const {
  const auto page = pages.find({argument, offset / kPageSize});
  if (page == pages.end() || page->second.writers.empty())
    return nullptr;
  return page->second.writers[offset % kPageSize];
}

bool AllowedResults::Bounds::isFree(uint32_t argument, uint64_t offset) const {
  for (const std::vector<BufferRange>& ranges : unspecified)
    if (covers(ranges, argument, offset))
      return true;
  const auto page = pages.find({argument, offset / kPageSize});
  if (page == pages.end() || page->second.relocated.empty())
    return false;
  const Store* store = writerOf(argument, offset);
  const unsigned bytes = store ? store->elementBytes : 1;
  const uint64_t start = offset / bytes * bytes;
  return page->second.relocated.substr(start % kPageSize, bytes) !=
         reference[argument].read(start, bytes);
}

Envelope AllowedResults::Bounds::envelopeAt(uint32_t argument, uint64_t offset,
                                            unsigned bytes) const {
  const auto sample = [start = offset % kPageSize / bytes * bytes, bytes](std::string_view page) {
    return littleEndian(page.substr(start, bytes));
  };
  Envelope envelope{{sample(reference[argument].page(offset / kPageSize))}, 8 * bytes};
  if (const auto page = pages.find({argument, offset / kPageSize}); page != pages.end())
    for (const std::string& version : page->second.versions)
      envelope.samples.push_back(sample(version));
  return envelope;
}

/// Takes the bytes as whole elements of one width and format, or as a part of one.
bool AllowedResults::Bounds::allowsAs(uint32_t argument, uint64_t offset, std::string_view actual,
                                      unsigned bytes, std::optional<Format> format,
                                      bool mayVary) const {
  for (size_t at = 0; at < actual.size(); at += bytes) {
    const std::string_view part = actual.substr(at, bytes);
    Envelope envelope = envelopeAt(argument, offset + at, bytes);
    envelope.format = format;
    envelope.mayVary = mayVary;
    if (!envelope.containsPart(littleEndian(part), 8 * (offset % bytes), 8 * part.size()))
      return false;
  }
  return true;
}

AllowedResults::AllowedResults(const Module& module, const Launch& launch, const Options& options,
                               const Execution& reference) {
  auto bounds = std::make_shared<Bounds>();
  bounds->reference = reference.buffers;
  bounds->unspecified = {reference.unspecified};
  bounds->fixesPrints = !reference.printsUnspecified;
  if (const Instruction* open = reference.firstOpen) {
    bounds->cause = fmt::format("{} at {}:{}", open->mnemonic, options.fileName, open->line);
    bounds->explore(module, launch, options, reference);
  } else if (!reference.unspecified.empty() || reference.printsUnspecified) {
    bounds->cause = "a value that the ISA leaves unspecified";
  }
  bounds_ = std::move(bounds);
}

bool AllowedResults::allows(uint32_t argument, uint64_t offset, std::string_view actual) const {
  const Bounds& bounds = *bounds_;
  std::string specified = bounds.reference[argument].read(offset, actual.size());
  if (bounds.unbounded || specified == actual)
    return true;
  for (size_t i = 0; i < actual.size(); ++i)
    if (!bounds.isFree(argument, offset + i))
      specified[i] = actual[i];

  // Each piece that one element of a store wrote is judged by itself.
  for (size_t at = 0; at < specified.size();) {
    const Store* store = bounds.writerOf(argument, offset + at);
    const unsigned bytes = store ? store->elementBytes : 1;
    const auto piece = std::string_view(specified).substr(at, bytes - (offset + at) % bytes);
    const auto fits = [&](Format format) {
      return bounds.allowsAs(argument, offset + at, piece, format.bits() / 8, format,
                             store->varies);
    };
    if (store && !store->formats.empty()
            ? std::ranges::none_of(store->formats, fits)
            : !bounds.allowsAs(argument, offset + at, piece, bytes, std::nullopt, false))
      return false;
    at += piece.size();
  }
  return true;
}

bool AllowedResults::fixesPrints() const { return bounds_->fixesPrints; }

std::string AllowedResults::cause() const { return bounds_->cause; }

}  // namespace gpu_reduce::ptx
