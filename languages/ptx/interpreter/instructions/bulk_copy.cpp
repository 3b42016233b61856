// cp.async.bulk and cp.reduce.async.bulk, of a range of bytes or of a box of a tensor.
#include "languages/ptx/interpreter/instructions/families.h"
#include "languages/ptx/interpreter/instructions/groups.h"
#include "languages/ptx/interpreter/instructions/reduction.h"
#include "languages/ptx/interpreter/instructions/tensor_map.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

constexpr uint64_t kTileAlignment = 128;
constexpr uint64_t kLargestCopy = 1 << 24;

/// One end of a copy is the tile, in shared memory: the target if both are there.
struct BulkCopy {
  /// Its inputs. The last is the size, or else the first of the coordinates.
  enum Input : uint8_t { Tile, Other, Signal, Ranks, Extent };

  bool toGlobal = false, multicasts = false;
  Space otherSpace = Space::Global;
  unsigned rank = 0;  ///< Of the tensor; 0 if there is none.
  std::string_view reduction, type;
};

/// The copy that one lane issues.
class BulkTransfer {
 public:
  BulkTransfer(const Context& context, const BulkCopy& copy, unsigned lane)
      : context_(context), copy_(copy), lane_(lane), type_(copy.type) {
    for (size_t index = 0; index < context.step.inputs.size(); ++index) {
      const Datum datum = context.input(index).get(lane);
      if (datum.undefined != 0)
        uninitialised(context, lane, "an operand of a bulk copy", datum.origin);
      // The address of a tensor map says nothing of the data.
      wanders_ |= datum.unspecified && (index != BulkCopy::Other || copy.rank == 0);
      operands_.push_back(datum.bits);
    }
  }

  bool repeats(const BulkTransfer& other) const { return operands_ == other.operands_; }

  /// `byWarp` if other lanes issue the same.
  void run(bool byWarp) {
    byWarp_ = byWarp;
    chunks_ = copy_.rank == 0 ? chunksOfRange() : chunksOfTensor();
    if (copy_.toGlobal)
      move(agentOf(context_.warp, Agent::Kind::BulkCopies), std::nullopt);
    else if (!copy_.multicasts)
      deliver(std::nullopt);
    else
      for (const unsigned rank : EachLane(operands_[BulkCopy::Ranks] & lowBits(kLargestCluster)))
        deliver(rank);
  }

 private:
  std::vector<Chunk> chunksOfRange() const {
    const uint64_t size = operands_[BulkCopy::Extent];
    if (size % kChunkSize != 0)
      undefined(context_, lane_, "misaligned",
                fmt::format("copies {} bytes, which is no multiple of {}", size, kChunkSize));
    std::vector<Chunk> chunks;
    for (uint64_t at = 0; at < std::min(size, kLargestCopy); at += kChunkSize)
      chunks.push_back({operands_[BulkCopy::Tile] + at, operands_[BulkCopy::Other] + at});
    return chunks;
  }

  std::vector<Chunk> chunksOfTensor() {
    const uint64_t tile = operands_[BulkCopy::Tile];
    if (tile % kTileAlignment != 0)
      undefined(context_, lane_, "misaligned",
                fmt::format("copies a box of a tensor, and its shared address is no multiple of {}",
                            kTileAlignment));
    const TensorMapObject map = loadTensorMap(context_, lane_, operands_[BulkCopy::Other]);
    const std::vector<int32_t> corner(operands_.begin() + BulkCopy::Extent, operands_.end());
    std::optional<std::vector<Chunk>> chunks = chunksOfBox(map, corner, tile);
    // The ISA gives neither the NaN of the fill, nor what a store does to the rest of a chunk.
    const auto isOpen = [&](const Chunk& chunk) {
      return copy_.toGlobal ? chunk.inBounds % kChunkSize != 0
                            : map.fillsWithNan != 0 && chunk.inBounds != kChunkSize;
    };
    if (!chunks || std::ranges::any_of(*chunks, isOpen) ||
        (copy_.toGlobal && std::ranges::min(corner) < 0))
      unsupported(context_.machine, context_.instruction());
    if (map.swizzle != 0 && context_.machine.memory.shiftsSwizzles())
      context_.machine.markOpen(context_.instruction());
    type_ = elementTypeOf(map);
    return std::move(*chunks);
  }

  /// A shared address, or its like in another block.
  static uint64_t inRank(uint64_t address, std::optional<unsigned> rank) {
    return rank ? remoteAddress(address, *rank) : address;
  }

  void deliver(std::optional<unsigned> rank) const {
    runTracked(context_, lane_,
               genericAddress(Space::Shared, inRank(operands_[BulkCopy::Signal], rank)),
               [&](Agent agent) {
                 move(agent, rank);
                 return chunks_.size() * kChunkSize;
               });
  }

  void move(Agent agent, std::optional<unsigned> rank) const {
    const Space from = copy_.toGlobal ? Space::Shared : copy_.otherSpace;
    const Space to = copy_.toGlobal ? Space::Global : Space::Shared;
    std::optional<AsyncReduction> reduction;
    if (!copy_.reduction.empty())
      reduction.emplace(context_, copy_.reduction, type_, to);
    // In global memory, many kernels do without the proxy fence.
    Access reads(context_,
                 {.space = from,
                  .size = kChunkSize,
                  .wholeWarp = byWarp_,
                  .agent = agent,
                  .proxy = from == Space::Shared ? std::optional(Proxy::Async) : std::nullopt});
    Access writes(context_, {.space = to,
                             .size = kChunkSize,
                             .writes = true,
                             .scope = reduction ? Scope::Device : Scope::Weak,
                             .atomic = reduction.has_value(),
                             .wholeWarp = byWarp_,
                             .agent = agent});
    for (const auto& [shared, other, inBounds] : chunks_) {
      if (copy_.toGlobal && inBounds == 0)
        continue;
      const uint64_t tile = inRank(shared, rank);
      const Place source =
          inBounds != 0 ? reads.locate(lane_, copy_.toGlobal ? tile : other, inBounds) : Place{};
      const Place target = writes.locate(lane_, copy_.toGlobal ? other : tile);
      const unsigned size = reduction ? reduction->size() : sizeof(uint64_t);
      for (unsigned at = 0; at < kChunkSize; at += size) {
        Datum datum = reads.loadPadded(source + at, size, inBounds - std::min(at, inBounds));
        datum.unspecified |= wanders_;
        if (reduction)
          reduction->apply(writes, target + at, datum);
        else
          writes.store(target + at, size, datum);
      }
    }
    context_.machine.result.steps += chunks_.size() * kChunkSize;
  }

  const Context& context_;
  const BulkCopy& copy_;
  unsigned lane_;
  std::string_view type_;
  std::vector<uint64_t> operands_;
  std::vector<Chunk> chunks_;
  bool wanders_ = false, byWarp_ = false;
};

void issueCopies(const Context& context, const BulkCopy& copy) {
  std::vector<BulkTransfer> transfers;
  for (const unsigned lane : EachLane(context.mask))
    transfers.emplace_back(context, copy, lane);
  // CUTLASS has a whole warp store the same box, which is no different from one lane doing so.
  const auto isRepeat = [&](const BulkTransfer& other) { return other.repeats(transfers.front()); };
  if (transfers.size() > 1 && copy.toGlobal && copy.reduction.empty() &&
      std::ranges::all_of(transfers, isRepeat))
    return transfers.front().run(true);
  for (BulkTransfer& transfer : transfers)
    transfer.run(false);
}

BulkCopy takeForm(Decoder& decoder) {
  BulkCopy copy{.toGlobal = decoder.take("bulk_group"),
                .multicasts = decoder.take("multicast::cluster")};
  decoder.require(copy.toGlobal != decoder.take("mbarrier::complete_tx::bytes"));
  copy.otherSpace = decoder.take("global") ? Space::Global : Space::Shared;
  decoder.takeAny({"shared::cta", "shared::cluster"});
  if (decoder.take("tensor")) {
    const std::optional<size_t> found = decoder.takeOne({"1d", "2d", "3d", "4d", "5d"});
    decoder.require(found.has_value());
    copy.rank = *found + 1;
    decoder.take("tile");
  }
  if (decoder.take("reduce")) {
    copy.reduction = takeReduction(decoder);
    decoder.require(!copy.reduction.empty());
    copy.type = copy.rank == 0 ? decoder.takeType().name : "";
  }
  return copy;
}

}  // namespace

Behaviour decodeBulkCopy(Decoder& decoder) {
  if (decoder.take("prefetch"))
    return decodeHint(decoder);
  // Triton waits with .read even where it goes on to use what was written.
  decoder.take("read");
  if (Behaviour grouping = decodeGrouping(decoder, Agent::Kind::BulkCopies))
    return grouping;

  const BulkCopy copy = takeForm(decoder);
  Operand other = decoder.operand(copy.toGlobal ? 0 : 1);
  decoder.require(copy.rank == 0 || other.parts.size() == 2);
  const Operand extent = copy.rank != 0 ? other.parts[1] : decoder.operand(2);
  if (copy.rank != 0)
    other.parts.pop_back();

  size_t next = copy.rank != 0 ? 2 : 3;
  decoder.address(decoder.operand(copy.toGlobal ? 1 : 0), Space::Shared);
  decoder.address(other, copy.rank != 0 ? Space::Generic : copy.otherSpace);
  if (copy.toGlobal)
    decoder.step.inputs.emplace_back();
  else
    decoder.address(decoder.operand(next++), Space::Shared);
  decoder.step.inputs.push_back(copy.multicasts ? decoder.source(decoder.operand(next++), kWord)
                                                : Source{});
  decoder.inputs(extent, kWord, std::max(copy.rank, 1U));
  decoder.requireOperands(next + (decoder.take("L2::cache_hint") ? 1 : 0));
  decoder.step.steers = true;
  return [copy](const Context& context) { issueCopies(context, copy); };
}

}  // namespace gpu_reduce::ptx::interpreter
