// Branches, and the ends of threads.
#include "languages/ptx/interpreter/instructions/exchange.h"
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

void jump(const Context& context, LaneMask lanes, uint32_t target) {
  (lanes == context.path.mask ? context.path : context.split(lanes)).next = target;
}

}  // namespace

void requireUniform(const Context& context) {
  const LaneMask agreeing = context.step.inputs.empty() || context.instruction().opcode == "ret"
                                ? context.mask
                                : context.definedInput(0, "an address").firstGroup(context.mask);
  const bool ignoresGuard = context.instruction().opcode == "ldu";
  if (const LaneMask others = (ignoresGuard ? context.mask : context.path.mask) & ~agreeing)
    undefined(context, firstLane(agreeing), "not-uniform",
              fmt::format("and {} disagree at {}, which promises that a warp does not",
                          context.threadName(firstLane(others)), context.instruction().mnemonic));
}

Behaviour withUniformity(Decoder& decoder, Behaviour behaviour) {
  const bool isDirect = decoder.instruction.opcode == "bra" || decoder.instruction.opcode == "ret";
  if (!decoder.take("uni") || (isDirect && !decoder.instruction.guard))
    return behaviour;
  return [behaviour = std::move(behaviour)](const Context& context) {
    requireUniform(context);
    behaviour(context);
  };
}

Behaviour decodeBranch(Decoder& decoder) {
  decoder.requireOperands(1);
  decoder.require(decoder.operand(0).is(Operand::Kind::Label));
  const uint32_t target = decoder.routine.function().labels[decoder.operand(0).index].instruction;
  return withUniformity(decoder, [target](const Context& context) {
    // The running path is the one to jump, so that the scheduler sees every jump backwards.
    if (context.mask != context.path.mask)
      context.split(context.path.mask & ~context.mask);
    context.path.next = target;
  });
}

Behaviour decodeBranchTable(Decoder& decoder) {
  decoder.require(decoder.take("idx"));
  decoder.requireOperands(2);
  decoder.input(decoder.operand(0), kWord);
  decoder.step.steers = true;
  std::vector<uint32_t> targets = jumpTargets(decoder.routine.function(), decoder.instruction);
  decoder.require(!targets.empty());
  return withUniformity(decoder, [targets = std::move(targets)](const Context& context) {
    const Value& choices = context.definedInput(0, "the index of a branch");
    for (LaneMask rest = context.mask; rest != 0;) {
      const LaneMask group = choices.firstGroup(rest);
      const uint64_t choice = choices.lanes[firstLane(group)];
      if (choice >= targets.size())
        undefined(context, firstLane(group), "bad-branch",
                  fmt::format("takes target {} of a list of {}", choice, targets.size()));
      jump(context, group, targets[choice]);
      rest &= ~group;
    }
  });
}

void exitThreads(const Context& context) {
  Warp& warp = context.warp;
  context.path.mask &= ~context.mask;
  warp.live &= ~context.mask;
  if (warp.live == 0)
    context.block().liveWarps &= ~(1U << warp.index);
  context.machine.loops.reset();
  settleExchanges(context.machine, warp);
  settleBarriers(context.machine, warp);
  leaveCluster(context);
}

Behaviour decodeExit(Decoder& decoder) {
  decoder.requireOperands(0);
  return exitThreads;
}

Behaviour decodeTrap(Decoder& decoder) {
  decoder.requireOperands(0);
  return [](const Context& context) {
    stopAt(context.machine, context.instruction(), Execution::Status::Trapped, "trap",
           context.threadName(firstLane(context.mask)) + " traps");
  };
}

Behaviour decodeSleep(Decoder& decoder) {
  decoder.require(decoder.take("u32"));
  decoder.requireOperands(1);
  return [](const Context& context) { ++context.warp.idlePolls; };
}

}  // namespace gpu_reduce::ptx::interpreter
