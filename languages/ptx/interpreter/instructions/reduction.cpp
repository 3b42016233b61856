#include "languages/ptx/interpreter/instructions/reduction.h"

namespace gpu_reduce::ptx::interpreter {

std::string_view takeReduction(Decoder& decoder) {
  decoder.take("noftz");
  for (const std::string_view name : {"add", "inc", "dec", "min", "max", "and", "or", "xor"})
    if (decoder.take(name))
      return name;
  return "";
}

AsyncReduction::AsyncReduction(const Context& context, std::string_view operation,
                               std::string_view type, Space space)
    : operation_(operation) {
  std::optional<AtomicUpdate> update =
      decodeAtomicUpdate({.opcode = "red", .modifiers = {operation, type}}, space);
  if (!update)
    unsupported(context.machine, context.instruction());
  update_ = std::move(*update);
  size_ = typeNamed(type)->bytes();
}

void AsyncReduction::apply(Access& access, const Place& place, const Datum& operand) const {
  const Datum old = access.peek(place, size_);
  const uint64_t width = lowBits(8 * size_);
  Datum result{update_(old.bits, operand.bits & width, 0),
               ((old.undefined | operand.undefined) & width) != 0 ? width : 0,
               old.unspecified || operand.unspecified,
               old.undefined != 0 ? old.origin : operand.origin};
  if (const Instruction* rival = access.update(place, size_, result);
      rival && !rival->has(operation_)) {
    result.unspecified = true;
    place.storage->store(place.offset, size_, result);
  }
}

}  // namespace gpu_reduce::ptx::interpreter
