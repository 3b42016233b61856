// mma.sync: D = A * B + C, on matrices that are spread over the registers of a warp.
#include "languages/ptx/operations/families.h"
#include "languages/ptx/operations/tensor_core.h"

namespace gpu_reduce::ptx {
namespace {

constexpr unsigned kColumns = 8;
constexpr unsigned kMostRows = 16;

struct Shape {
  unsigned rows = 0, depth = 0;
};

constexpr Named<Shape> kShapes[] = {
    {"m8n8k4", {8, 4}},   {"m8n8k16", {8, 16}},   {"m8n8k32", {8, 32}},   {"m16n8k4", {16, 4}},
    {"m16n8k8", {16, 8}}, {"m16n8k16", {16, 16}}, {"m16n8k32", {16, 32}}, {"m16n8k64", {16, 64}}};

Type registerFor(Type element) {
  return element.bits == 64 ? kF64 : element.name == "f32" ? kF32 : kB32;
}
unsigned perRegister(Type element) { return registerFor(element).bits / element.bits; }

class MatrixProduct {
 public:
  explicit MatrixProduct(Decoder& decoder);
  void operator()(Values& values) const;
  /// An element of D is uninitialised if its row of A, its column of B or its element of C is.
  void operator()(const Values& values, Values& masks) const;

 private:
  /// The rows of A, or the columns of B.
  using Lines = std::array<std::array<Term, TensorCore::kMostDepth>, kMostRows>;

  unsigned registersOfFactor(unsigned lines) const {
    return lines * shape_.depth / kLanes / perRegister(a_);
  }
  unsigned registersOfSum(Type type) const { return shape_.rows / 4 / perRegister(type); }

  void gather(std::span<const LaneValues* const> registers, Type type, unsigned count,
              Lines& lines) const;

  Shape shape_;
  Type d_, a_, b_, c_;
  TensorCore core_;
};

MatrixProduct::MatrixProduct(Decoder& decoder)
    : shape_(decoder.takeFrom(kShapes).value_or(Shape())),
      d_(decoder.expectType("f32 f16 f64 s32")),
      a_(decoder.expectType("f16 bf16 tf32 f64 e4m3 e5m2 s8 u8 s4 u4")),
      b_(decoder.expectType("f16 bf16 tf32 f64 e4m3 e5m2 s8 u8 s4 u4")),
      c_(decoder.expectType("f32 f16 f64 s32")),
      core_(d_, a_, c_, d_.isInteger() && decoder.take("satfinite"), TensorCore::Opcode::Mma,
            decoder.line()) {
  for (const std::string_view modifier : {"sync", "aligned", "row", "col"})
    decoder.expect(modifier);
  if (d_.bits == 64)
    decoder.take("rn");
  decoder.require(a_.bits == b_.bits && a_.isInteger() == d_.isInteger());
  // This excludes m8n8k4 for f16, which is four products with layouts of their own.
  decoder.require(registersOfFactor(kColumns) > 0);

  decoder.outputVector(registerFor(d_), registersOfSum(d_));
  decoder.inputVector(registerFor(a_), registersOfFactor(shape_.rows));
  decoder.inputVector(registerFor(b_), registersOfFactor(kColumns));
  decoder.inputVector(registerFor(c_), registersOfSum(c_));
}

/// Each register holds a tile of eight lines, with four lanes along each line. The tiles go across
/// the lines first, and then along them.
void MatrixProduct::gather(std::span<const LaneValues* const> registers, Type type, unsigned count,
                           Lines& lines) const {
  const FactorType factor(type);
  const unsigned packed = perRegister(type);
  const unsigned tilesAcross = count / 8;
  for (unsigned tile = 0; tile < registers.size(); ++tile) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      for (unsigned i = 0; i < packed; ++i) {
        const unsigned line = tile % tilesAcross * 8 + lane / 4;
        const unsigned k = (tile / tilesAcross * 4 + lane % 4) * packed + i;
        lines[line][k] = factor((*registers[tile])[lane] >> i * type.bits);
      }
    }
  }
}

void MatrixProduct::operator()(Values& values) const {
  const unsigned countA = registersOfFactor(shape_.rows);
  const unsigned countB = registersOfFactor(kColumns);
  Lines rows, columns;
  gather(values.inputs.first(countA), a_, shape_.rows, rows);
  gather(values.inputs.subspan(countA, countB), b_, kColumns, columns);
  const auto addends = values.inputs.subspan(countA + countB);

  for (LaneValues* output : values.outputs)
    output->fill(0);
  const unsigned packedC = perRegister(c_);
  const unsigned packedD = perRegister(d_);
  // A lane holds two neighbouring elements of every eighth row.
  for (unsigned i = 0; i < shape_.rows / 4; ++i) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const auto a = std::span<const Term>(rows[i / 2 * 8 + lane / 4]).first(shape_.depth);
      const auto b = std::span<const Term>(columns[lane % 4 * 2 + i % 2]).first(shape_.depth);
      const uint64_t c = (*addends[i / packedC])[lane] >> i % packedC * c_.bits;
      const uint64_t d = core_.sum(a, b, c, values);
      (*values.outputs[i / packedD])[lane] |= d << i % packedD * d_.bits;
    }
  }
  for (LaneValues* output : values.outputs)
    core_.finish(values, *output);
}

void MatrixProduct::operator()(const Values& /*values*/, Values& masks) const {
  const unsigned countA = registersOfFactor(shape_.rows), countB = registersOfFactor(kColumns);
  const auto spoiledLines = [&](unsigned first, unsigned count, unsigned lines) {
    uint32_t spoiled = 0;
    for (unsigned tile = 0; tile < count; ++tile)
      for (unsigned lane = 0; lane < kLanes; ++lane)
        spoiled |= uint32_t{(*masks.inputs[first + tile])[lane] != 0}
                   << (tile % (lines / 8) * 8 + lane / 4);
    return spoiled;
  };
  const uint32_t rows = spoiledLines(0, countA, shape_.rows),
                 columns = spoiledLines(countA, countB, kColumns);
  const unsigned packedC = perRegister(c_), packedD = perRegister(d_);
  for (unsigned i = 0; i < shape_.rows / 4; ++i) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const uint64_t c =
          (*masks.inputs[countA + countB + i / packedC])[lane] >> i % packedC * c_.bits;
      if (bitAt(rows, i / 2 * 8 + lane / 4) || bitAt(columns, lane % 4 * 2 + i % 2) ||
          (c & lowBits(c_.bits)) != 0)
        (*masks.outputs[i / packedD])[lane] |= lowBits(d_.bits) << i % packedD * d_.bits;
    }
  }
}

}  // namespace

void decodeMma(Decoder& decoder) {
  const MatrixProduct product(decoder);
  decoder.compute(product);
  decoder.propagate(product);
  decoder.makeCollective();
}

void decodeMovmatrix(Decoder& decoder) {
  for (const std::string_view modifier : {"sync", "aligned", "m8n8", "trans", "b16"})
    decoder.expect(modifier);
  decoder.operands(kB32, 1);
  decoder.makeCollective();
  decoder.moveBits([](Values& values) {
    const auto element = [&](unsigned row, unsigned column) {
      return (*values.inputs[0])[row * 4 + column / 2] >> column % 2 * 16 & 0xffff;
    };
    for (unsigned lane = 0; lane < kLanes; ++lane)
      (*values.outputs[0])[lane] =
          element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4) << 16;
  });
}

}  // namespace gpu_reduce::ptx
