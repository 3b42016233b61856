#include "languages/ptx/operations/tensor_core.h"

#include "languages/ptx/operations/result.h"

namespace gpu_reduce::ptx {
namespace {

/// wgmma keeps only so many bits of a sum of 8-bit floats, whatever the ISA promises.
constexpr int kShortBits = 13;
constexpr Format kShortSum{8, kShortBits - 1};

/// Sums as the H100 does: all terms are cut off so many bits below the largest exponent, and added
/// at once.
double alignedSum(std::span<const Term> a, std::span<const Term> b, Term addend, int bits = 25) {
  int exponent = addend.exponent;
  double plain = addend.value;
  for (size_t k = 0; k < a.size(); ++k) {
    exponent = std::max(exponent, a[k].exponent + b[k].exponent);
    plain += a[k].value * b[k].value;
  }
  if (!std::isfinite(plain))
    return plain;
  exponent = std::max(exponent, -133);
  const double scale = powerOfTwo(bits - exponent);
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

}  // namespace

Term FactorType::operator()(uint64_t bits) const {
  const double value =
      type_.isInteger() ? static_cast<int64_t>(Integer(type_).extend(bits)) : format_.decode(bits);
  return Term::of(value, widened_);
}

TensorCore::TensorCore(Type d, Type a, Type c, bool saturates, Opcode opcode, uint32_t line)
    : d_(d),
      a_(a),
      factor_(formatOf(a)),
      result_(formatOf(d)),
      addend_(formatOf(c)),
      saturates_(saturates),
      opcode_(opcode),
      line_(line) {}

/// How much of a sum would go if all subnormal numbers were flushed. Not 0 for a negative zero.
double TensorCore::flushable(std::span<const Term> a, std::span<const Term> b, Term addend,
                             double sum) const {
  if (opcode_ == Opcode::Mma || result_ == kDouble)
    return 0;
  const double tiny = result_.smallestNormal();
  double part = std::abs(sum) < tiny && (sum != 0 || std::signbit(sum)) ? tiny : 0;
  part += std::abs(addend.value) < addend_.smallestNormal() ? std::abs(addend.value) : 0;
  for (size_t k = 0; k < a.size(); ++k)
    if (std::min(std::abs(a[k].value), std::abs(b[k].value)) < factor_.smallestNormal())
      part += std::abs(a[k].value * b[k].value);
  return part;
}

uint64_t TensorCore::integerSum(std::span<const Term> a, std::span<const Term> b,
                                uint64_t c) const {
  const Integer type(d_);
  int64_t sum = type.extend(c);
  for (size_t k = 0; k < a.size(); ++k)
    sum += static_cast<int64_t>(a[k].value * b[k].value);
  return saturates_ ? type.saturate(sum) : type.wrap(sum);
}

uint64_t TensorCore::hardwareSum(std::span<const Term> a, std::span<const Term> b,
                                 Term addend) const {
  if (opcode_ == Opcode::Wgmma && a_.bits == 8) {
    const double sum = alignedSum(a, b, addend, kShortBits);
    return truncatedTo(result_, sum) & ~lowBits(result_ == kSingle ? 23 - kShortBits : 0);
  }
  if (opcode_ == Opcode::Wmma && a_.name == "tf32") {
    const uint64_t lower = truncatedTo(result_, alignedSum(a.first(4), b.first(4), addend));
    return truncatedTo(result_,
                       alignedSum(a.last(4), b.last(4), Term::of(result_.decode(lower), result_)));
  }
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

uint64_t TensorCore::realSum(std::span<const Term> a, std::span<const Term> b, uint64_t c,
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
  const bool isShort = opcode_ == Opcode::Wgmma && a_.bits == 8 && result_ == kSingle;
  const double ulp = (isShort ? kShortSum : result_).ulp(magnitude);
  const double flushed = flushable(a, b, addend, sum);
  const bool exact = !std::isfinite(sum) || (magnitude <= result_.largest() &&
                                             std::ldexp(1.0, lastBit) >= ulp && flushed == 0);
  values.open |= !exact;
  if (exact && opcode_ != Opcode::Mma && std::isfinite(sum))
    return result_.encode(sum);
  if (exact || values.variant == 0)
    return result_ == kDouble ? result_.encode(sum) : hardwareSum(a, b, addend);
  // Each addition may be off by an ulp, though not all the same way, and any may overflow.
  const double error =
      magnitude > result_.largest() ? HUGE_VAL : std::sqrt(a.size()) * ulp + flushed;
  return result_.encode(sum +
                        deviation(values.variant, std::bit_cast<uint64_t>(sum) + line_) * error);
}

void TensorCore::finish(Values& values, LaneValues& result) const {
  if (!d_.isInteger())
    varyNans(result_, result_ == kHalf ? 2 : 1, values, result);
}

}  // namespace gpu_reduce::ptx
