#include "capture/layout.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <bit>

#include "capture/protocol.h"
#include "capture/stores.h"
#include "languages/ptx/interpreter/interpreter.h"
#include "oracles/execution/symbols.h"

namespace gpu_reduce::capture {
namespace {

/// What a case guarantees of its buffers, and so what must be kept of an address.
constexpr uint64_t kAlignment = 256;
constexpr size_t kMostPointers = 2000;
constexpr uint64_t kTracedSteps = 1 << 25;

/// Memory that becomes one buffer.
struct Piece {
  size_t position = 0;  ///< Of the memory that it is part of.
  Range range;          ///< In bytes from the start of that.
  Element type = Element::U8;
  unsigned rank = 0;  ///< Of that guess. Floats win, as a comparison must know what may be rounded.
};

class Extents final : public ptx::Observer {
 public:
  explicit Extents(const ptx::Module& code) : code_(code) {}

  void reached(const ptx::Instruction&, ptx::Lanes, ptx::LaneMask) override {}
  void wrote(const ptx::Instruction&, ptx::Lanes, uint32_t,
             std::span<const uint64_t, ptx::kWarpSize>) override {}

  void accessed(const ptx::Instruction& instruction, const ptx::BufferAccess& access) override {
    const Range range{access.offset, access.offset + access.size};
    const auto [entry, isNew] =
        all.try_emplace({access.argument, &instruction}, Piece{access.argument, range});
    Piece& piece = entry->second;
    piece.range = {std::min(piece.range.begin, range.begin), std::max(piece.range.end, range.end)};
    if (isNew) {
      piece.type = typeMovedBy(code_, instruction);
      piece.rank = 1 + (access.writes ? 1 + isFloat(piece.type) : 0);
    }
  }

  std::map<std::pair<size_t, const ptx::Instruction*>, Piece> all;

 private:
  const ptx::Module& code_;
};

/// Joins those that overlap.
std::vector<Piece> joined(std::vector<Piece> pieces) {
  // The longest first, so that an empty piece joins the one that begins where it is.
  std::ranges::sort(pieces, {}, [](const Piece& piece) {
    return std::tuple(piece.position, piece.range.begin, ~piece.range.end);
  });
  std::vector<Piece> result;
  for (const Piece& piece : pieces) {
    Piece* last =
        result.empty() || result.back().position != piece.position ? nullptr : &result.back();
    if (!last || (piece.range.begin >= last->range.end && piece.range.end > last->range.end)) {
      result.push_back(piece);
      continue;
    }
    last->range.end = std::max(last->range.end, piece.range.end);
    if (piece.rank > last->rank)
      std::tie(last->type, last->rank) = std::pair(piece.type, piece.rank);
  }
  return result;
}

class Cutter {
 public:
  Cutter(const Launch& whole, const Replay& replay);

  bool finishes() const { return after_.finished(); }
  /// What the interpreter sees the kernel touch, each with the way there from its pointer. Nothing
  /// if that takes too long, or cannot be done.
  std::optional<std::vector<Piece>> traced(const ptx::Module& code,
                                           const std::stop_token& stop) const;
  /// From each pointer of a parameter or a variable to the next.
  std::vector<Piece> betweenPointers(std::optional<Element> stored) const;
  /// Shortens each by powers of two, and leaves a margin for loads whose values do not matter.
  void shorten(std::vector<Piece>& pieces) const;

  Launch cut(const std::vector<Piece>& pieces, bool keepsAddresses) const;
  bool works(const std::vector<Piece>& pieces, bool keepsAddresses) const;

 private:
  bool isMemory(size_t position) const { return whole_.arguments[position].address != 0; }
  Piece pieceFrom(size_t position, uint64_t pointer, uint64_t end) const;
  bool coversChanges(const std::vector<Piece>& pieces) const;

  const Launch& whole_;
  const Replay& replay_;
  const Outcome after_;
  const bool isStable_;
  std::map<size_t, std::set<uint64_t>> roots_,
      targets_;  ///< Where the pointers of parameters and variables lead; and all.
};

Cutter::Cutter(const Launch& whole, const Replay& replay)
    : whole_(whole),
      replay_(replay),
      after_(replay(whole)),
      isStable_(!finishes() || after_.buffers == replay(whole).buffers) {
  std::map<uint64_t, size_t> buffers;
  for (size_t position = 0; position < whole.arguments.size(); ++position)
    if (isMemory(position))
      buffers[whole.arguments[position].address] = position;
  Launch marked = whole;
  marked.findPointers(buffers);
  for (const Argument& holder : marked.arguments)
    for (const auto& [offset, target, addend] : holder.pointers) {
      targets_[target].insert(addend);
      if (holder.address == 0 && isMemory(target))
        roots_[target].insert(addend);
    }
}

Piece Cutter::pieceFrom(size_t position, uint64_t pointer, uint64_t end) const {
  return {position,
          {pointer - std::min(pointer, (whole_.arguments[position].address + pointer) % kAlignment),
           end}};
}

std::optional<std::vector<Piece>> Cutter::traced(const ptx::Module& code,
                                                 const std::stop_token& stop) const {
  Extents extents(code);
  const ptx::Options options{
      .stepLimit = kTracedSteps, .observer = &extents, .stop = stop, .author = ptx::Author::Side};
  if (whole_.threads() > kTracedSteps / 16 ||
      ptx::interpret(code, withSymbols(whole_, Symbols(code)), options).status !=
          ptx::Execution::Status::Finished)
    return std::nullopt;

  std::vector<Piece> pieces;
  for (const auto& [position, pointers] : roots_)
    for (const uint64_t pointer : pointers)
      pieces.push_back(pieceFrom(position, pointer, pointer));
  for (const Piece& extent : llvm::make_second_range(extents.all)) {
    const auto known = targets_.find(extent.position);
    if (!isMemory(extent.position) || known == targets_.end())
      continue;
    // It was most likely reached from a pointer within it, or else from the nearest below it.
    const auto above = known->second.lower_bound(extent.range.begin);
    const bool isAbove = above == known->second.begin() ||
                         (above != known->second.end() && extent.range.contains(*above));
    const uint64_t origin = isAbove ? *above : *std::prev(above);
    Piece& piece = pieces.emplace_back(extent);
    piece.range = pieceFrom(extent.position, std::min(origin, extent.range.begin),
                            std::max(origin, extent.range.end))
                      .range;
  }
  return joined(std::move(pieces));
}

std::vector<Piece> Cutter::betweenPointers(std::optional<Element> stored) const {
  std::vector<Piece> pieces;
  for (size_t position = 0; position < whole_.arguments.size(); ++position) {
    const Overlay& result = after_.buffers[position];
    const auto known = roots_.find(position);
    const size_t first = pieces.size();
    for (const uint64_t pointer : known != roots_.end() ? known->second
                                  : isMemory(position)  ? std::set<uint64_t>{0}
                                                        : std::set<uint64_t>())
      if (const Piece piece = pieceFrom(position, pointer, result.size());
          pieces.size() == first || piece.range != pieces.back().range)
        pieces.push_back(piece);
    for (size_t index = first; index < pieces.size(); ++index) {
      Range& range = pieces[index].range;
      range.end = index + 1 < pieces.size() ? pieces[index + 1].range.begin : range.end;
      const bool isWritten = result.read(range.begin, range.size()) !=
                             result.base().view().substr(range.begin, range.size());
      pieces[index].type = isWritten ? stored.value_or(Element::U32) : Element::U32;
    }
  }
  return pieces;
}

void Cutter::shorten(std::vector<Piece>& pieces) const {
  constexpr uint64_t kLeast = 1024;
  for (Piece& piece : isStable_ ? std::span(pieces) : std::span<Piece>()) {
    const uint64_t given = piece.range.size();
    uint64_t size = given;
    for (uint64_t shorter = std::bit_ceil(given) / 4; shorter >= kLeast; shorter /= 4) {
      piece.range.end = piece.range.begin + shorter;
      if (!works(pieces, /*keepsAddresses=*/false))
        break;
      size = shorter;
    }
    piece.range.end = piece.range.begin + std::min(given, 2 * size);
  }
}

/// The pieces come after all other arguments.
Launch Cutter::cut(const std::vector<Piece>& pieces, bool keepsAddresses) const {
  Launch launch = whole_;
  std::set<size_t> old;
  for (size_t position = 0; position < launch.arguments.size(); ++position)
    if (isMemory(position))
      old.insert(position);
  std::map<uint64_t, size_t> buffers;
  for (const Piece& piece : pieces) {
    Argument buffer = whole_.arguments[piece.position].part(piece.range.begin, piece.range.size());
    buffer.type = piece.range.size() % bytesOf(piece.type) == 0 ? piece.type : Element::U8;
    if (!keepsAddresses)
      buffers[std::exchange(buffer.address, 0)] = launch.arguments.size();
    launch.arguments.push_back(std::move(buffer));
  }
  for (const size_t position : old)
    launch.arguments[position].bytes = {};
  launch.findPointers(buffers);
  launch.remove(old);
  return launch;
}

bool Cutter::coversChanges(const std::vector<Piece>& pieces) const {
  for (const auto& [position, result] : llvm::enumerate(after_.buffers))
    for (const auto& [page, content] : result.changedPages()) {
      const Range extent{page * Overlay::kPageSize, page * Overlay::kPageSize + content.size()};
      std::string rebuilt(result.base().view().substr(extent.begin, extent.size()));
      for (const Piece& piece : pieces)
        if (const Range common{std::max(piece.range.begin, extent.begin),
                               std::min(piece.range.end, extent.end)};
            piece.position == position && !common.empty())
          rebuilt.replace(common.begin - extent.begin, common.size(), content,
                          common.begin - extent.begin, common.size());
      if (isMemory(position) && rebuilt != content)
        return false;
    }
  return true;
}

bool Cutter::works(const std::vector<Piece>& pieces, bool keepsAddresses) const {
  if (!coversChanges(pieces))
    return false;
  const Launch launch = cut(pieces, keepsAddresses);
  size_t pointers = 0;
  for (const Argument& argument : launch.arguments)
    pointers += argument.pointers.size();
  if (pointers > kMostPointers)
    return false;
  const Outcome outcome = replay_(launch);
  if (!outcome.finished() || !isStable_)
    return outcome.finished();
  auto result = outcome.buffers.begin();
  for (size_t position = 0; position < whole_.arguments.size(); ++position)
    if (!isMemory(position) && *result++ != after_.buffers[position])
      return false;
  return llvm::all_of(pieces, [&](const Piece& piece) {
    return (result++)->flatten() ==
           after_.buffers[piece.position].read(piece.range.begin, piece.range.size());
  });
}

/// The application's addresses would only be noise beside the relocations.
Launch finished(Launch launch) {
  for (Argument& argument : launch.arguments) {
    std::string bytes(argument.pointers.empty() ? "" : argument.bytes.view());
    for (const Relocation& pointer : argument.pointers)
      bytes.replace(pointer.offset, kPointerSize, kPointerSize, '\0');
    for (const TensorMap& map : argument.tensorMaps)
      bytes.replace(map.offset, TensorMap::kSize, TensorMap::kSize, '\0');
    if (!argument.pointers.empty())
      argument.bytes = Blob(std::move(bytes));
  }
  launch.normalise();
  return launch;
}

}  // namespace

Launch layOut(const Launch& whole, const ptx::Module* code, const Replay& replay,
              const std::stop_token& stop) {
  const Cutter cutter(whole, replay);
  if (!cutter.finishes())
    return finished(whole);
  const std::optional<std::vector<Piece>> traced = code ? cutter.traced(*code, stop) : std::nullopt;
  std::vector<Piece> pieces =
      traced ? *traced : cutter.betweenPointers(code ? floatStoredIn(*code) : std::nullopt);
  for (const bool keepsAddresses : {false, true}) {
    if (!cutter.works(pieces, keepsAddresses))
      continue;
    if (!traced && !keepsAddresses)
      cutter.shorten(pieces);
    return finished(cutter.cut(pieces, keepsAddresses));
  }
  return finished(whole);
}

}  // namespace gpu_reduce::capture
