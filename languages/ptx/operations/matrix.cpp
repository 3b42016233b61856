// mma.sync: D = A * B + C, on matrices that are spread over the registers of a warp.
#include "languages/ptx/operations/families.h"
#include "languages/ptx/operations/result.h"

namespace gpu_reduce::ptx {
namespace {

constexpr unsigned kColumns = 8;
constexpr unsigned kMostRows = 16;
constexpr unsigned kMostDepth = 64;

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

/// A number with what a tensor core's adder needs to know of it.
struct Term {
  static constexpr int kFar = 1 << 20;

  double value;
  int exponent;  ///< As encoded; far below all others for zero.
  int lastBit;   ///< The exponent of the lowest set bit; far above all others for zero.

  static Term of(double value, Format format) {
    if (value == 0 || !std::isfinite(value))
      return {value, -kFar, kFar};
    const uint64_t bits = std::bit_cast<uint64_t>(value);
    const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
    return {value, std::max(exponent, format.lowestExponent()),
            exponent - 52 + std::countr_zero(bits | uint64_t{1} << 52)};
  }
};

/// Sums as the H100 does: all terms are cut off 25 bits below the largest exponent, and added at
/// once.
double alignedSum(std::span<const Term> a, std::span<const Term> b, Term addend) {
  int exponent = addend.exponent;
  double plain = addend.value;
  for (size_t k = 0; k < a.size(); ++k) {
    exponent = std::max(exponent, a[k].exponent + b[k].exponent);
    plain += a[k].value * b[k].value;
  }
  if (!std::isfinite(plain))
    return plain;
  exponent = std::max(exponent, -133);
  const double scale = powerOfTwo(25 - exponent);
  auto sum = static_cast<int64_t>(addend.value * scale);
  for (size_t k = 0; k < a.size(); ++k)
    sum += static_cast<int64_t>(a[k].value * b[k].value * scale);
  return sum / scale;
}

/// The H100 rounds a sum to the nearest f16, but cuts it off to an f32 unless it overflows.
uint64_t truncatedTo(Format format, double sum) {
  const bool rounds = format == kHalf || std::abs(sum) >= 0x1p128;
  return format.encode(sum, rounds ? Rounding::NearestEven : Rounding::TowardZero);
}

class MatrixProduct {
 public:
  explicit MatrixProduct(Decoder& decoder);
  void operator()(Values& values) const;
  /// An element of D is uninitialised if its row of A, its column of B or its element of C is.
  void operator()(const Values& values, Values& masks) const;

 private:
  /// The rows of A, or the columns of B.
  using Lines = std::array<std::array<Term, kMostDepth>, kMostRows>;

  unsigned registersOfFactor(unsigned lines) const {
    return lines * shape_.depth / kLanes / perRegister(a_);
  }
  unsigned registersOfSum(Type type) const { return shape_.rows / 4 / perRegister(type); }

  void gather(std::span<const LaneValues* const> registers, Type type, unsigned count,
              Lines& lines) const;
  uint64_t integerSum(std::span<const Term> a, std::span<const Term> b, uint64_t c) const;
  uint64_t realSum(std::span<const Term> a, std::span<const Term> b, uint64_t c,
                   Values& values) const;
  uint64_t hardwareSum(std::span<const Term> a, std::span<const Term> b, Term addend) const;

  Shape shape_;
  Type d_, a_, b_, c_;
  Format result_, addend_;
  bool saturates_ = false;
  uint32_t line_;
};

MatrixProduct::MatrixProduct(Decoder& decoder)
    : shape_(decoder.takeFrom(kShapes).value_or(Shape())),
      d_(decoder.expectType("f32 f16 f64 s32")),
      a_(decoder.expectType("f16 bf16 tf32 f64 e4m3 e5m2 s8 u8 s4 u4")),
      b_(decoder.expectType("f16 bf16 tf32 f64 e4m3 e5m2 s8 u8 s4 u4")),
      c_(decoder.expectType("f32 f16 f64 s32")),
      result_(formatOf(d_)),
      addend_(formatOf(c_)),
      saturates_(d_.isInteger() && decoder.take("satfinite")),
      line_(decoder.line()) {
  for (const std::string_view modifier : {"sync", "aligned", "row", "col"})
    decoder.expect(modifier);
  if (result_ == kDouble)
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
  const Format format = formatOf(type);
  const Integer integer(type);
  const unsigned packed = perRegister(type);
  const unsigned tilesAcross = count / 8;
  for (unsigned tile = 0; tile < registers.size(); ++tile) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      for (unsigned i = 0; i < packed; ++i) {
        const uint64_t bits = (*registers[tile])[lane] >> i * type.bits;
        const double value =
            type.isInteger() ? static_cast<int64_t>(integer.extend(bits)) : format.decode(bits);
        const unsigned line = tile % tilesAcross * 8 + lane / 4;
        const unsigned k = (tile / tilesAcross * 4 + lane % 4) * packed + i;
        lines[line][k] = Term::of(value, type.bits == 8 ? kHalf : format);
      }
    }
  }
}

uint64_t MatrixProduct::integerSum(std::span<const Term> a, std::span<const Term> b,
                                   uint64_t c) const {
  const Integer type(d_);
  int64_t sum = type.extend(c);
  for (size_t k = 0; k < a.size(); ++k)
    sum += static_cast<int64_t>(a[k].value * b[k].value);
  return saturates_ ? type.saturate(sum) : type.wrap(sum);
}

uint64_t MatrixProduct::hardwareSum(std::span<const Term> a, std::span<const Term> b,
                                    Term addend) const {
  if (a_.bits > 8)
    return truncatedTo(result_, alignedSum(a, b, addend));

  // For fp8, ptxas sums the lower and then the upper halves of the registers as f16, and adds C
  // last.
  double sum = 0;
  for (unsigned half = 0; half < 2; ++half) {
    std::array<Term, kMostDepth / 2> left, right;
    const size_t count = a.size() / 2;
    for (size_t i = 0; i < count; ++i) {
      left[i] = a[i / 2 * 4 + half * 2 + i % 2];
      right[i] = b[i / 2 * 4 + half * 2 + i % 2];
    }
    sum = alignedSum({left.data(), count}, {right.data(), count}, Term::of(sum, result_));
    sum = result_.decode(truncatedTo(result_, sum));
  }
  return result_.encode(sum + addend.value);
}

uint64_t MatrixProduct::realSum(std::span<const Term> a, std::span<const Term> b, uint64_t c,
                                Values& values) const {
  const Term addend = Term::of(addend_.decode(c), addend_);
  if (values.open && values.variant == 0 && result_ != kDouble)
    return hardwareSum(a, b, addend);

  double sum = addend.value;
  double magnitude = std::abs(sum);
  int lastBit = addend.lastBit;
  for (size_t k = 0; k < a.size(); ++k) {
    const double product = a[k].value * b[k].value;
    sum = d_.bits == 64 ? std::fma(a[k].value, b[k].value, sum) : sum + product;
    magnitude += std::abs(product);
    lastBit = std::min(lastBit, a[k].lastBit + b[k].lastBit);
  }

  // If every partial sum is representable, neither order nor rounding matters.
  const double ulp = result_.ulp(magnitude);
  const bool exact =
      !std::isfinite(sum) || (magnitude <= result_.largest() && std::ldexp(1.0, lastBit) >= ulp);
  values.open |= !exact;
  if (exact || values.variant == 0)
    return result_ == kDouble ? result_.encode(sum) : hardwareSum(a, b, addend);
  // Each addition may be off by an ulp, though not all the same way, and any may overflow.
  const double error = magnitude > result_.largest() ? HUGE_VAL : std::sqrt(a.size()) * ulp;
  return result_.encode(sum +
                        deviation(values.variant, std::bit_cast<uint64_t>(sum) + line_) * error);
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
      const uint64_t d = d_.isInteger() ? integerSum(a, b, c) : realSum(a, b, c, values);
      (*values.outputs[i / packedD])[lane] |= d << i % packedD * d_.bits;
    }
  }
  if (!d_.isInteger())
    for (LaneValues* output : values.outputs)
      varyNans(result_, packedD, values, *output);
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
