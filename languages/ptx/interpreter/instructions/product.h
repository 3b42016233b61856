// The rows of A and the columns of B that wmma and wgmma multiply, with what is known of them.
#pragma once

#include "languages/ptx/interpreter/context.h"
#include "languages/ptx/operations/tensor_core.h"

namespace gpu_reduce::ptx::interpreter {

/// Element `index` of those that are packed into a datum.
inline Datum elementOf(const Datum& datum, unsigned index, unsigned bits) {
  return {datum.bits >> index * bits & lowBits(bits),
          datum.undefined >> index * bits & lowBits(bits), datum.unspecified, datum.origin};
}

/// Puts an element there, where the datum has zeros.
inline void insertElement(Datum& datum, unsigned index, unsigned bits, const Datum& element) {
  datum.bits |= element.bits << index * bits;
  datum.undefined |= element.undefined << index * bits;
  datum.unspecified |= element.unspecified;
  datum.origin = element.undefined != 0 ? element.origin : datum.origin;
}

/// A row of A or a column of B.
struct Line {
  static constexpr unsigned kLongest = 32;

  std::array<Term, kLongest> terms;
  Datum taint;  ///< Of all its elements together.

  void set(unsigned k, const Datum& element, const FactorType& type, bool negates = false) {
    terms[k] = type(element.bits);
    terms[k].value *= negates ? -1 : 1;
    insertElement(taint, 0, 0, element);
  }
};

/// The sums of one execution of an instruction.
class Products {
 public:
  Products(const Context& context, const TensorCore& core, unsigned depth, unsigned resultBits);

  /// An element of D.
  Datum sum(const Line& row, const Line& column, const Datum& c);
  /// Writes a whole register of D.
  void write(size_t output, Value& value);

 private:
  const Context& context_;
  const TensorCore& core_;
  unsigned depth_, resultBits_;
  Values values_;
};

}  // namespace gpu_reduce::ptx::interpreter
