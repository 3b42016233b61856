// The arithmetic of atom and red.
#include "languages/ptx/operations/decoder.h"
#include "languages/ptx/operations/real.h"

namespace gpu_reduce::ptx {
namespace {

using IntegerUpdate = uint64_t (*)(Integer type, uint64_t old, uint64_t b, uint64_t c);
using U = uint64_t;

constexpr Named<IntegerUpdate> kIntegerUpdates[] = {
    {"add", [](Integer, U old, U b, U) { return old + b; }},
    {"and", [](Integer, U old, U b, U) { return old & b; }},
    {"or", [](Integer, U old, U b, U) { return old | b; }},
    {"xor", [](Integer, U old, U b, U) { return old ^ b; }},
    {"exch", [](Integer, U, U b, U) { return b; }},
    {"cas", [](Integer, U old, U b, U c) { return old == b ? c : old; }},
    {"inc", [](Integer, U old, U b, U) { return old >= b ? 0 : old + 1; }},
    {"dec", [](Integer, U old, U b, U) { return old == 0 || old > b ? b : old - 1; }},
    {"min", [](Integer t, U old, U b, U) { return t.rank(b) < t.rank(old) ? b : old; }},
    {"max", [](Integer t, U old, U b, U) { return t.rank(b) > t.rank(old) ? b : old; }}};

using RealUpdate = double (*)(double old, double b);

constexpr Named<RealUpdate> kRealUpdates[] = {
    {"add", [](double old, double b) { return old + b; }}, {"min", minimum}, {"max", maximum}};

AtomicUpdate updateReals(Type type, RealUpdate update, bool flushes) {
  const Format format = formatOf(type);
  const double tiny = flushes ? format.smallestNormal() : 0;
  return [=, bits = type.bits](uint64_t old, uint64_t b, uint64_t) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < bits; shift += format.bits()) {
      const double value = update(flushBelow(tiny, format.decode(old >> shift)),
                                  flushBelow(tiny, format.decode(b >> shift)));
      result |= format.encode(flushBelow(tiny, value)) << shift;
    }
    return result;
  };
}

}  // namespace

std::optional<AtomicUpdate> decodeAtomicUpdate(const Instruction& instruction, Space space) {
  // The other modifiers say where and when, which is the caller's business.
  Modifiers modifiers(instruction);
  const std::optional<Type> type = typeNamed(
      modifiers.takeOneOf("b16 b32 b64 b128 u32 s32 u64 s64 f32 f64 f16 bf16 f16x2 bf16x2"));
  if (!type)
    return std::nullopt;

  if (type->isInteger()) {
    const std::optional<IntegerUpdate> update = modifiers.takeFrom(kIntegerUpdates);
    if (!update)
      return std::nullopt;
    return [t = Integer(*type), update = *update](uint64_t old, uint64_t b, uint64_t c) {
      return t.wrap(update(t, t.wrap(old), t.wrap(b), c));
    };
  }
  const std::optional<RealUpdate> update = modifiers.takeFrom(kRealUpdates);
  if (!update)
    return std::nullopt;
  // Sums of f32 flush subnormal numbers in global memory, but not in shared memory.
  return updateReals(*type, *update, type->name == "f32" && space != Space::Shared);
}

}  // namespace gpu_reduce::ptx
