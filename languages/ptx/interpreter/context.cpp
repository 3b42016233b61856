#include "languages/ptx/interpreter/context.h"

#include "languages/ptx/interpreter/specials.h"

namespace gpu_reduce::ptx::interpreter {

const Value& Context::evaluate(const Source& source, Value& room) const {
  room.clean();
  switch (source.kind) {
    case Source::Kind::Constant: room.lanes.fill(source.bits); break;
    case Source::Kind::Stack: room.lanes.fill(frame().base + source.bits); break;
    case Source::Kind::Special: readSpecial(*this, source.index, room); break;
    case Source::Kind::Register:
      room = frame().registers[source.index];
      for (uint64_t& bits : room.lanes)
        bits = bits * source.scale + source.bits + (source.isInFrame ? frame().base : 0);
  }
  if (source.negated)
    for (uint64_t& bits : room.lanes)
      bits ^= 1;
  return room;
}

const Value& Context::definedInput(size_t index, std::string_view use) const {
  const Value& value = input(index);
  if (const LaneMask spoiled = value.undefined & mask)
    uninitialised(*this, firstLane(spoiled), use, value.origin);
  return value;
}

void Context::write(size_t index, const Value& value) const {
  const uint32_t target = step.outputs[index].index;
  if (target == Target::kSink)
    return;
  Value& reg = frame().registers[target];
  reg.assign(value, mask);
  if ((reg.undefined & mask) != 0 && !reg.origin)
    reg.origin = step.instruction;

  Observer* observer = machine.options.observer;
  if (observer && target < frame().routine.function().registers.size() &&
      (mask & ~reg.undefined) != 0)
    observer->wrote(instruction(), lanes(mask & ~reg.undefined), target, reg.lanes);
}

Path& Context::split(LaneMask which) const {
  path.mask &= ~which;
  Path& part = warp.paths.emplace_back(path);
  part.mask = which;
  return part;
}

}  // namespace gpu_reduce::ptx::interpreter
