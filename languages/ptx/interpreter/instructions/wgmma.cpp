// wgmma: D = A * B + D by the four warps of a warpgroup, of which each has 16 rows of A and D. The
// warps meet at each product, which takes effect then, and is in flight until they wait for it.
#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/exchange.h"
#include "languages/ptx/interpreter/instructions/families.h"
#include "languages/ptx/interpreter/instructions/groups.h"
#include "languages/ptx/interpreter/instructions/product.h"
#include "languages/ptx/interpreter/tensor_maps.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

constexpr unsigned kRowsOfWarp = 16, kMostColumns = 256;
/// A line of A or B has so many bytes, and a warp's share of A so many registers.
constexpr unsigned kLineBytes = 32, kRegistersOfA = 4;
/// Both layouts are made of blocks of so many chunks.
constexpr unsigned kCoreRows = 8;

struct Multiplicand {
  Type type;
  bool negated = false;
  bool transposed = false;  ///< In memory its elements follow each other along M or N, not along K.
};

/// Inputs: these, A's descriptor or registers, and D.
struct GroupProduct {
  enum Input : uint8_t { ScaleD, B, A };

  Type d;
  Multiplicand a, b;
  unsigned columns = 0;
  bool hasAInRegisters = false;
  TensorCore core;

  size_t firstOfD() const { return A + (hasAInRegisters ? kRegistersOfA : 1); }
};

/// Where a matrix lies in shared memory.
struct MatrixDescriptor {
  uint64_t start, leading, stride;
  uint32_t span;  ///< Of the swizzle.

  /// For a chunk that is the `across`-th along the contiguous dimension, in row `down` of the
  /// other.
  uint64_t addressOf(unsigned across, unsigned down, bool transposed) const {
    const uint64_t width = std::max(span, kChunkSize), at = across * kChunkSize;
    const bool swaps = transposed && span == 0;
    return swizzled(start + at % width + at / width * (swaps ? stride : leading) +
                        down % kCoreRows * width + down / kCoreRows * (swaps ? leading : stride),
                    span);
  }
};

MatrixDescriptor descriptorIn(const Context& context, size_t input) {
  constexpr uint32_t kSpans[] = {0, 128, 64, 32};
  // What an address that was not cut short leaves, and a pattern that starts elsewhere.
  constexpr uint64_t kUnknownBits = uint64_t{3} << 14 | uint64_t{7} << 49;
  const Value& value = context.definedInput(input, "a matrix descriptor");
  const uint64_t bits = value.lanes[0];
  const std::optional<uint64_t> base = context.machine.memory.descriptorBase();
  if (!base || (bits & kUnknownBits) != 0 || value.firstGroup(kAllLanes) != kAllLanes)
    unsupported(context.machine, context.instruction());
  const auto field = [&](unsigned shift) { return (bits >> shift & lowBits(14)) * kChunkSize; };
  return {*base + field(0), field(16), field(32), kSpans[bits >> 62]};
}

/// Reads the lines from number `first` on, which is a multiple of eight.
void loadLines(const Context& context, size_t input, const Multiplicand& matrix, unsigned first,
               std::span<Line> lines) {
  const MatrixDescriptor descriptor = descriptorIn(context, input);
  if (descriptor.span != 0 && context.machine.memory.shiftsSwizzles())
    context.machine.markOpen(context.instruction());
  const bool wanders = context.input(input).unspecified != 0;
  const FactorType type(matrix.type, /*widens=*/false);
  const unsigned bits = matrix.type.bits, inWord = 64 / bits, inChunk = 2 * inWord;
  Access access(context, {.space = Space::Shared,
                          .size = kChunkSize,
                          .wholeWarp = true,
                          .agent = agentOf(context.warp, Agent::Kind::Products),
                          .proxy = Proxy::Async});
  const unsigned rows = matrix.transposed ? 8 * kLineBytes / bits : lines.size();
  const unsigned length = matrix.transposed ? lines.size() : 8 * kLineBytes / bits;
  for (unsigned down = 0; down < rows; ++down) {
    for (unsigned along = 0; along < length; along += inWord) {
      const uint64_t chunk = matrix.transposed
                                 ? descriptor.addressOf((first + along) / inChunk, down, true)
                                 : descriptor.addressOf(along / inChunk, first + down, false);
      Datum word =
          access.load(access.locate(0, chunk) + along % inChunk * bits / 8, sizeof(uint64_t));
      word.unspecified |= wanders;
      for (unsigned i = 0; i < inWord; ++i)
        lines[matrix.transposed ? along + i : down].set(
            matrix.transposed ? down : along + i, elementOf(word, i, bits), type, matrix.negated);
    }
  }
}

/// The registers are as for `mma`: tiles of eight rows, with four lanes along each row.
void gatherRows(const Context& context, const Multiplicand& matrix, std::span<Line> rows) {
  const FactorType type(matrix.type, /*widens=*/false);
  const unsigned packed = 32 / matrix.type.bits;
  for (unsigned tile = 0; tile < kRegistersOfA; ++tile) {
    const Value& value = context.input(GroupProduct::A + tile);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      for (unsigned i = 0; i < packed; ++i)
        rows[tile % 2 * 8 + lane / 4].set((tile / 2 * 4 + lane % 4) * packed + i,
                                          elementOf(value.get(lane), i, matrix.type.bits), type,
                                          matrix.negated);
  }
}

/// One warp's share. A lane holds two neighbouring elements of every eighth row and column.
void multiplyRows(const Context& context, const GroupProduct& product,
                  std::span<const Line> columns) {
  std::array<Line, kRowsOfWarp> rows;
  if (product.hasAInRegisters)
    gatherRows(context, product.a, rows);
  else
    loadLines(context, GroupProduct::A, product.a, context.warp.index % kWarpsInGroup * kRowsOfWarp,
              rows);
  const Value& scale = context.definedInput(GroupProduct::ScaleD, "the scale of an accumulator");
  const LaneMask adding = scale.trueLanes(kAllLanes), wandering = scale.unspecified;
  if (adding != 0 && adding != kAllLanes)
    unsupported(context.machine, context.instruction());

  const unsigned bits = product.d.bits, packed = 32 / bits;
  // Adding a negative zero changes nothing, not even a sign.
  const Datum nothing{product.d.isInteger() ? 0 : uint64_t{1} << (bits - 1)};
  Products products(context, product.core, 8 * kLineBytes / product.a.type.bits, bits);
  for (size_t reg = 0; reg < context.step.outputs.size(); ++reg) {
    const Value& old = context.input(product.firstOfD() + reg);
    Value& result = context.output(reg);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      Datum datum{.unspecified = wandering != 0};
      for (unsigned part = 0, i = reg * packed; part < packed; ++part, ++i)
        insertElement(
            datum, part, bits,
            products.sum(rows[i / 2 % 2 * 8 + lane / 4], columns[i / 4 * 8 + lane % 4 * 2 + i % 2],
                         adding != 0 ? elementOf(old.get(lane), part, bits) : nothing));
      result.set(lane, datum);
    }
    products.write(reg, result);
  }
}

/// The warps of the group, if all of them wait at a product.
std::vector<Context> assembledGroup(const Context& context) {
  std::vector<Context> group;
  for (Warp& warp : context.block().warps)
    if (warp.index / kWarpsInGroup == context.warp.index / kWarpsInGroup)
      for (Path& path : warp.paths)
        if (path.state == Path::State::InWarpgroup)
          group.push_back(waitingContext(context.machine, warp, path));
  if (group.size() != kWarpsInGroup)
    group.clear();
  return group;
}

void multiplyInGroup(const Context& context, const GroupProduct& product) {
  if (!context.warp.hasFencedProducts)
    undefined(context, 0, "async-product", "issues its first wgmma with no wgmma.fence before it");
  Races& races = context.machine.races;
  races.pool(context.warp);
  context.split(kAllLanes).state = Path::State::InWarpgroup;
  const std::vector<Context> group = assembledGroup(context);
  if (group.empty())
    return;

  const uint64_t descriptor = context.input(GroupProduct::B).lanes[0];
  for (const Context& member : group)
    if (&member.step != &context.step || member.input(GroupProduct::B).lanes[0] != descriptor)
      unsupported(context.machine, context.instruction());
  std::vector<Line> columns(product.columns);
  loadLines(context, GroupProduct::B, product.b, 0, columns);
  for (const Context& member : group)
    multiplyRows(member, product, columns);

  const Time time = races.tick();
  for (const Context& member : group) {
    member.path.state = Path::State::Ready;
    member.warp.productsIssued = time;
    Frame& frame = member.frame();
    frame.products.resize(frame.registers.size());
    for (const Target& target : context.step.outputs)
      frame.products[target.index] = {&context.instruction(), time};
  }
}

/// The N of `.m64nNkK`.
unsigned takeColumns(Decoder& decoder, unsigned depth) {
  for (unsigned columns = 8; columns <= kMostColumns; columns += 8)
    if (decoder.take(fmt::format("m64n{}k{}", columns, depth)))
      return columns;
  unsupported(decoder.machine, decoder.instruction);
}

/// The constants after `scale-d`: the signs of floats, and for those of 16 bits the transposes.
void takeImmediates(const Decoder& decoder, GroupProduct& product) {
  size_t next = 4;
  if (!product.d.isInteger())
    for (Multiplicand* matrix : {&product.a, &product.b})
      matrix->negated = decoder.constant(next++) != 1;
  if (product.a.type.bits == 16) {
    product.a.transposed = !product.hasAInRegisters && decoder.constant(next++) != 0;
    product.b.transposed = decoder.constant(next++) != 0;
  }
  decoder.requireOperands(next);
}

Behaviour decodeGroupProduct(Decoder& decoder) {
  const std::vector<Type> types = decoder.instruction.types();
  decoder.require(types.size() == 3 && types[1].bits == types[2].bits && types[1].bits >= 8 &&
                  types[1].bits <= 32 && (types[0].bits == 16 || types[0].bits == 32));
  for (const Type& type : types)
    decoder.take(type.name);
  GroupProduct product{.d = types[0],
                       .a = {types[1]},
                       .b = {types[2]},
                       .columns = takeColumns(decoder, 8 * kLineBytes / types[1].bits),
                       .hasAInRegisters = decoder.operand(1).is(Operand::Kind::Vector),
                       .core = {types[0], types[1], types[0], decoder.take("satfinite"),
                                TensorCore::Opcode::Wgmma, decoder.instruction.line}};
  takeImmediates(decoder, product);

  const unsigned registers = product.columns / 2 * product.d.bits / 32;
  decoder.input(decoder.operand(3), kPredicate);
  decoder.input(decoder.operand(2), kDoubleWord);
  if (product.hasAInRegisters)
    decoder.inputs(decoder.operand(1), kWord, kRegistersOfA);
  else
    decoder.input(decoder.operand(1), kDoubleWord);
  decoder.inputs(decoder.operand(0), kWord, registers);
  decoder.outputs(decoder.operand(0), registers);
  return [product](const Context& context) { multiplyInGroup(context, product); };
}

/// Compilers copy and spill the registers of a product in flight, and ptxas sees to that.
bool onlyCarries(const Instruction& instruction) {
  constexpr std::string_view kCarriers[] = {"mov", "selp", "wgmma", "spread", "freeze", "tolerate"};
  const Space space = instruction.space();
  return std::ranges::count(kCarriers, instruction.opcode) != 0 ||
         (instruction.opcode == "st" && space != Space::Global && space != Space::Shared);
}

}  // namespace

Behaviour decodeWarpgroupMatrix(Decoder& decoder) {
  decoder.require(decoder.take("sync") && decoder.take("aligned"));
  Behaviour behaviour = decodeGrouping(decoder, Agent::Kind::Products);
  if (decoder.take("fence"))
    behaviour = [](const Context& context) { context.warp.hasFencedProducts = true; };
  else if (decoder.take("mma_async"))
    behaviour = decodeGroupProduct(decoder);
  decoder.require(behaviour != nullptr);
  return [behaviour = std::move(behaviour)](const Context& context) {
    if (gatherWarp(context))
      behaviour(context);
  };
}

void checkAccumulators(const Context& context) {
  std::vector<Frame::Product>& products = context.frame().products;
  if (products.empty())
    return;
  Frame::Product latest;
  for (const Source& source : context.step.inputs)
    if (source.kind == Source::Kind::Register &&
        products[source.index].issuedBefore > latest.issuedBefore)
      latest = products[source.index];
  if (latest.issuedBefore > context.warp.productsAwaited && !onlyCarries(context.instruction()))
    undefined(
        context, firstLane(context.mask), "async-product",
        fmt::format("uses a result of the product at {}, which no wgmma.wait_group has waited for",
                    nameLine(context.machine, *latest.instruction)));
  // A choice may have passed over the register that is in flight.
  if (context.instruction().opcode != "mov")
    latest = {};
  for (const Target& target : context.step.outputs)
    if (target.index != Target::kSink)
      products[target.index] = latest;
}

}  // namespace gpu_reduce::ptx::interpreter
