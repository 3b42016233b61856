// wmma: loads, stores and products of matrices that a warp holds in fragments. The ISA does not say
// which lane has which element. So that is as arbitrary here as addresses are, and whatever depends
// on it counts as unspecified in the same way.
#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/exchange.h"
#include "languages/ptx/interpreter/instructions/families.h"
#include "languages/ptx/interpreter/instructions/product.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

struct WarpShape {
  std::string_view name;
  unsigned m, n, k;
};

constexpr WarpShape kWarpShapes[] = {{"m16n16k16", 16, 16, 16},
                                     {"m8n32k16", 8, 32, 16},
                                     {"m32n8k16", 32, 8, 16},
                                     {"m16n16k8", 16, 16, 8},
                                     {"m8n8k4", 8, 8, 4}};

constexpr Type kHalfType{"f16", Type::Kind::Float, 16};

/// A matrix in the registers of a warp.
class Fragment {
 public:
  enum class Role : uint8_t { A, B, Accumulator };

  Fragment(const Decoder& decoder, Role role, const WarpShape& shape, Type type)
      : rows(role == Role::B ? shape.k : shape.m),
        columns(role == Role::A ? shape.k : shape.n),
        type(type),
        packed(std::max(32 / type.bits, 1)),
        // A factor of f16 always has eight, and repeats its elements to fill them.
        registers(role != Role::Accumulator && type.name == "f16" ? 8
                                                                  : size() / kWarpSize / packed),
        scramble_((decoder.machine.memory.salt() >> (16 + 12 * static_cast<unsigned>(role))) %
                  size()) {
    decoder.require(type.bits >= 8 && registers > 0);
  }

  unsigned size() const { return rows * columns; }

  /// The elements by row and column, from the inputs that start at `first`.
  std::vector<Datum> gather(const Context& context, size_t first) const {
    std::vector<Datum> matrix(size());
    for (unsigned i = 0; i < size() / kWarpSize; ++i) {
      const Value& value = context.input(first + i / packed);
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        matrix[positionOf(lane, i)] = elementOf(value.get(lane), i % packed, type.bits);
    }
    return matrix;
  }

  Value& scatter(const Context& context, std::span<const Datum> matrix, unsigned reg) const {
    Value& value = context.output(reg);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      Datum datum;
      for (unsigned part = 0; part < packed; ++part)
        insertElement(datum, part, type.bits, matrix[positionOf(lane, reg * packed + part)]);
      value.set(lane, datum);
    }
    return value;
  }

  unsigned rows, columns;
  Type type;
  unsigned packed, registers;

 private:
  unsigned positionOf(unsigned lane, unsigned element) const {
    return (element * kWarpSize + lane) % size() ^ scramble_;
  }

  unsigned scramble_;
};

/// Inputs: the address, the stride, and for a store the fragment.
struct FragmentTransfer {
  Fragment fragment;
  AccessMode mode;
  bool byRows = true;
};

void transferFragment(const Context& context, const FragmentTransfer& transfer) {
  const auto& [fragment, mode, byRows] = transfer;
  const Value& addresses = context.definedInput(0, "an address");
  const Value& strides = context.definedInput(1, "a stride");
  if (const LaneMask others = ~(addresses.firstGroup(kAllLanes) & strides.firstGroup(kAllLanes)))
    undefined(context, 0, "not-uniform",
              fmt::format("and {} disagree on where the matrix of {} lies",
                          context.threadName(firstLane(others)), context.instruction().mnemonic));
  const uint64_t start = addresses.lanes[0],
                 stride = signExtended(strides.lanes[0], 32) * mode.size;
  // The ISA asks for more alignment than much real code has, and the hardware needs about this.
  if ((start | stride) % std::min(16U, (byRows ? fragment.columns : fragment.rows) * mode.size) !=
      0)
    unsupported(context.machine, context.instruction());

  const bool wanders = (addresses.unspecified | strides.unspecified) != 0;
  std::vector<Datum> matrix =
      mode.writes ? fragment.gather(context, 2) : std::vector<Datum>(fragment.size());
  Access access(context, mode);
  for (unsigned position = 0; position < matrix.size(); ++position) {
    const unsigned row = position / fragment.columns, column = position % fragment.columns;
    const Place place =
        access.locate(position % kWarpSize, start + (byRows ? row : column) * stride +
                                                (byRows ? column : row) * mode.size);
    Datum& element = matrix[position];
    if (!mode.writes) {
      element = access.load(place, mode.size);
      // A kernel that counts on the hardware's layout may know better than to use this element.
      element.unspecified |= std::exchange(element.undefined, 0) != 0;
    }
    element.unspecified |= wanders;
    if (mode.writes)
      access.store(place, mode.size, element);
  }
  for (unsigned reg = 0; reg < context.step.outputs.size(); ++reg)
    context.write(reg, fragment.scatter(context, matrix, reg));
}

Behaviour decodeFragmentTransfer(Decoder& decoder, const WarpShape& shape, bool writes) {
  const std::optional<size_t> role = decoder.takeOne({"a", "b", writes ? "d" : "c"});
  const std::optional<size_t> layout = decoder.takeOne({"row", "col"});
  decoder.require(role && layout && decoder.operandCount() <= 3);
  const Fragment fragment(decoder, static_cast<Fragment::Role>(*role), shape, decoder.takeType());
  const FragmentTransfer transfer{fragment,
                                  {.space = decoder.takeSpace(),
                                   .size = fragment.type.bytes(),
                                   .writes = writes,
                                   .wholeWarp = true},
                                  *layout == 0};
  decoder.address(decoder.operand(writes ? 0 : 1), transfer.mode.space);
  decoder.step.inputs.push_back(
      decoder.operandCount() == 3
          ? decoder.source(decoder.operand(2), kWord)
          : Source{.bits = transfer.byRows ? fragment.columns : fragment.rows});
  if (writes)
    decoder.inputs(decoder.operand(1), fragment.type, fragment.registers);
  else
    decoder.outputs(decoder.operand(0), fragment.registers);
  return [transfer](const Context& context) { transferFragment(context, transfer); };
}

/// Inputs: A, B and C.
struct FragmentProduct {
  Fragment d, a, b, c;
  TensorCore core;
};

void multiplyFragments(const Context& context, const FragmentProduct& product) {
  const auto& [d, a, b, c, core] = product;
  std::vector<Line> rows(d.rows), columns(d.columns);
  const std::vector<Datum> left = a.gather(context, 0), right = b.gather(context, a.registers);
  const FactorType typeOfA(a.type), typeOfB(b.type);
  for (unsigned position = 0; position < left.size(); ++position)
    rows[position / a.columns].set(position % a.columns, left[position], typeOfA);
  for (unsigned position = 0; position < right.size(); ++position)
    columns[position % b.columns].set(position / b.columns, right[position], typeOfB);

  std::vector<Datum> sums = c.gather(context, a.registers + b.registers);
  Products products(context, core, a.columns, d.type.bits);
  for (unsigned position = 0; position < sums.size(); ++position)
    sums[position] =
        products.sum(rows[position / d.columns], columns[position % d.columns], sums[position]);
  for (unsigned reg = 0; reg < d.registers; ++reg)
    products.write(reg, d.scatter(context, sums, reg));
}

Behaviour decodeFragmentProduct(Decoder& decoder, const WarpShape& shape) {
  using enum Fragment::Role;
  std::vector<Type> types = decoder.instruction.types();
  if (types.size() == 2)
    types.insert(types.begin() + 1, 2, kHalfType);
  decoder.require(types.size() == 4);
  for (const Type& type : types)
    decoder.take(type.name);
  decoder.takeAny({"row", "col", "rn"});
  const bool saturates = types[0].isInteger() && decoder.take("satfinite");
  const FragmentProduct product{{decoder, Accumulator, shape, types[0]},
                                {decoder, A, shape, types[1]},
                                {decoder, B, shape, types[2]},
                                {decoder, Accumulator, shape, types[3]},
                                {types[0], types[1], types[3], saturates, TensorCore::Opcode::Wmma,
                                 decoder.instruction.line}};
  decoder.requireOperands(4);
  decoder.outputs(decoder.operand(0), product.d.registers);
  for (size_t next = 1; const Fragment* fragment : {&product.a, &product.b, &product.c})
    decoder.inputs(decoder.operand(next++), fragment->type, fragment->registers);
  return [product](const Context& context) { multiplyFragments(context, product); };
}

}  // namespace

Behaviour decodeWarpMatrix(Decoder& decoder) {
  const WarpShape* shape = std::ranges::find_if(
      kWarpShapes, [&](const WarpShape& any) { return decoder.take(any.name); });
  const std::optional<size_t> action = decoder.takeOne({"load", "store", "mma"});
  decoder.require(shape != std::end(kWarpShapes) && action && decoder.take("sync"));
  decoder.take("aligned");
  return [behaviour = *action == 2 ? decodeFragmentProduct(decoder, *shape)
                                   : decodeFragmentTransfer(decoder, *shape, *action == 1)](
             const Context& context) {
    if (!gatherWarp(context))
      return;
    context.machine.markOpen(context.instruction());
    behaviour(context);
  };
}

}  // namespace gpu_reduce::ptx::interpreter
