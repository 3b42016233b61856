// The arithmetic of tensor cores: one element of D = A * B + C.
#pragma once

#include "languages/ptx/operations/operation.h"
#include "languages/ptx/operations/real.h"

namespace gpu_reduce::ptx {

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

/// Reads the elements of A or of B.
class FactorType {
 public:
  explicit FactorType(Type type) : type_(type), format_(formatOf(type)) {}

  /// Ignores bits above the element's.
  Term operator()(uint64_t bits) const;

 private:
  Type type_;
  Format format_;
};

class TensorCore {
 public:
  /// The most terms of one sum.
  static constexpr unsigned kMostDepth = 64;

  /// Whether variant 0 has been checked against a GPU for the instruction. If not, the other
  /// variants also cover subnormal numbers that are flushed, the sign of zero, and the short sums
  /// of 8-bit floats.
  enum class Evidence : uint8_t { Recorded, IsaOnly };

  TensorCore(Type d, Type a, Type c, bool saturates, Evidence evidence, uint32_t line);

  /// For a row of A, a column of B and an element of C. Of `values`, it uses `variant` and `open`.
  uint64_t sum(std::span<const Term> a, std::span<const Term> b, uint64_t c, Values& values) const {
    return d_.isInteger() ? integerSum(a, b, c) : realSum(a, b, c, values);
  }

  /// Applies varyNans to a register of D.
  void finish(Values& values, LaneValues& result) const;

 private:
  uint64_t integerSum(std::span<const Term> a, std::span<const Term> b, uint64_t c) const;
  uint64_t realSum(std::span<const Term> a, std::span<const Term> b, uint64_t c,
                   Values& values) const;
  uint64_t hardwareSum(std::span<const Term> a, std::span<const Term> b, Term addend) const;
  double flushable(std::span<const Term> a, std::span<const Term> b, Term addend, double sum) const;

  Type d_, a_;
  Format factor_, result_, addend_;
  bool saturates_, isRecorded_;
  uint32_t line_;
};

}  // namespace gpu_reduce::ptx
