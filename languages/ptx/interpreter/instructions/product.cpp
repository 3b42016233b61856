#include "languages/ptx/interpreter/instructions/product.h"

namespace gpu_reduce::ptx::interpreter {

Products::Products(const Context& context, const TensorCore& core, unsigned depth,
                   unsigned resultBits)
    : context_(context),
      core_(core),
      depth_(depth),
      resultBits_(resultBits),
      values_{.mask = kAllLanes,
              .variant = context.machine.options.variant,
              .open = context.machine.result.firstOpen != nullptr} {}

Datum Products::sum(const Line& row, const Line& column, const Datum& c) {
  Datum result;
  for (const Datum* part : {&row.taint, &column.taint, &c})
    insertElement(result, 0, 0, *part);
  result.undefined = result.undefined != 0 ? lowBits(resultBits_) : 0;
  result.bits = core_.sum(std::span(row.terms).first(depth_), std::span(column.terms).first(depth_),
                          c.bits, values_);
  return result;
}

void Products::write(size_t output, Value& value) {
  core_.finish(values_, value.lanes);
  if (values_.open)
    context_.machine.markOpen(context_.instruction());
  context_.write(output, value);
  // As long as a multiplication takes here, in the units of other instructions.
  context_.machine.result.steps += kWarpSize * depth_;
}

}  // namespace gpu_reduce::ptx::interpreter
