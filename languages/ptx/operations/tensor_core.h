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
  /// For mma, ptxas widens 8-bit floats to f16.
  explicit FactorType(Type type, bool widens = true)
      : type_(type),
        format_(formatOf(type)),
        widened_(widens && type.bits == 8 ? kHalf : format_) {}

  /// Ignores bits above the element's.
  Term operator()(uint64_t bits) const;

 private:
  Type type_;
  Format format_, widened_;
};

class TensorCore {
 public:
  /// The most terms of one sum.
  static constexpr unsigned kMostDepth = 64;

  /// Only for mma have the edges of the formats been recorded on a GPU. For the others, the
  /// variants also cover subnormal numbers that are flushed, and the sign of zero.
  enum class Opcode : uint8_t { Mma, Wmma, Wgmma };

  TensorCore(Type d, Type a, Type c, bool saturates, Opcode opcode, uint32_t line);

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
  bool saturates_;
  Opcode opcode_;
  uint32_t line_;
};

}  // namespace gpu_reduce::ptx
