#include "languages/ptx/interpreter/instructions/exchange.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// `inputs` gives the members' values of an input.
template <typename Inputs>
void perform(std::span<const Context> parts, LaneMask members, const Inputs& inputs) {
  const Context& first = parts.front();
  Exchange exchange{first, members};
  for (size_t index = 0; index + 1 < first.step.inputs.size(); ++index)
    exchange.inputs[index] = &inputs(index);
  for (size_t index = 0; index < first.step.outputs.size(); ++index)
    exchange.outputs[index] = &first.output(index);
  first.step.exchange(exchange);
  if (members == first.warp.live)
    first.warp.exchangedAt = first.machine.races.tick();
  for (const Context& part : parts)
    for (size_t index = 0; index < first.step.outputs.size(); ++index)
      part.write(index, *exchange.outputs[index]);
}

void checkMembers(const Context& context, LaneMask group, LaneMask members) {
  if (const LaneMask missing = group & ~members)
    undefined(context, firstLane(missing), "membermask",
              fmt::format("is lane {}, and so not in its own member mask {:#010x}",
                          firstLane(missing), members));
  if (const LaneMask dissenting = members & context.mask & ~group)
    undefined(context, firstLane(group), "membermask",
              fmt::format("names lane {} in its member mask {:#010x}, which gives another mask",
                          firstLane(dissenting), members));
}

void awaitMembers(const Context& context) {
  const Value& masks = context.definedInput(context.step.inputs.size() - 1, "a member mask");
  bool waits = false;
  for (LaneMask rest = context.mask; rest != 0;) {
    const LaneMask group = masks.firstGroup(rest);
    const auto members = static_cast<LaneMask>(masks.lanes[firstLane(group)]);
    checkMembers(context, group, members);
    rest &= ~group;
    if ((members & context.warp.live) == group) {
      const Context part{context.machine, context.warp, context.path, context.step, group};
      perform({&part, 1}, group, [&](size_t index) -> const Value& { return part.input(index); });
    } else {
      Path& waiting = context.split(group);
      waiting.state = Path::State::AtExchange;
      waiting.members = members;
      waits = true;
    }
  }
  if (waits)
    settleExchanges(context.machine, context.warp);
}

bool waitTogether(const Path& a, const Path& b) {
  return b.state == Path::State::AtExchange && a.members == b.members &&
         a.lastStep().instruction->mnemonic == b.lastStep().instruction->mnemonic;
}

}  // namespace

Behaviour decodeExchange(Decoder& decoder, std::function<void(Exchange&)> perform) {
  decoder.require(decoder.take("sync"));
  decoder.input(decoder.operand(decoder.operandCount() - 1), kWord);
  decoder.step.exchange = std::move(perform);
  return awaitMembers;
}

void settleExchanges(Machine& machine, Warp& warp) {
  for (const Path& path : warp.paths) {
    if (path.state != Path::State::AtExchange)
      continue;
    std::vector<Context> parts;
    LaneMask arrived = 0;
    for (Path& other : warp.paths) {
      if (waitTogether(path, other)) {
        parts.push_back(waitingContext(machine, warp, other));
        arrived |= other.mask;
      }
    }
    if (arrived != (path.members & warp.live))
      continue;

    std::array<Value, 3> merged;
    perform(parts, arrived, [&](size_t index) -> const Value& {
      for (const Context& part : parts)
        merged[index].assign(part.input(index), part.mask);
      return merged[index];
    });
    for (const Context& part : parts)
      part.path.state = Path::State::Ready;
  }
}

bool gatherWarp(const Context& context) {
  if (context.mask == kAllLanes)
    return true;
  if (context.mask != context.path.mask || context.warp.live != kAllLanes)
    reportPartialWarp(context);
  Path& waiting = context.split(context.mask);
  waiting.state = Path::State::Converging;
  waiting.next = waiting.last;
  const auto isHere = [&](const Path& path) {
    return path.state == waiting.state && path.frame == waiting.frame && path.next == waiting.next;
  };
  if (std::ranges::all_of(context.warp.paths, isHere))
    for (Path& path : context.warp.paths)
      path.state = Path::State::Ready;
  return false;
}

void reportPartialWarp(const Context& context) {
  undefined(context, firstLane(context.mask), "divergent-warp",
            fmt::format("executes {} without lane {} of its warp", context.instruction().mnemonic,
                        firstLane(~context.mask)));
}

}  // namespace gpu_reduce::ptx::interpreter
