// Instructions that change how fast a kernel runs, and nothing else.
#include "languages/ptx/interpreter/instructions/exchange.h"
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {

// A launch runs after all earlier ones have ended, so griddepcontrol has nothing to wait for.
Behaviour decodeHint(Decoder& decoder) {
  decoder.takeRest();
  return [](const Context&) {};
}

Behaviour decodeSetRegisters(Decoder& decoder) {
  decoder.takeRest();
  return [](const Context& context) {
    const size_t first = context.warp.index / kWarpsInGroup * kWarpsInGroup;
    if (gatherWarp(context) && first + kWarpsInGroup > context.block().warps.size())
      undefined(context, 0, "divergent-warp",
                "executes setmaxnreg in a warpgroup of fewer than four warps");
  };
}

Behaviour decodeCreatePolicy(Decoder& decoder) {
  decoder.takeRest();
  decoder.output(decoder.operand(0));
  return [](const Context& context) {
    Value& policy = context.output(0);
    policy.lanes.fill(0);
    policy.unspecified = kAllLanes;
    context.write(0, policy);
  };
}

}  // namespace gpu_reduce::ptx::interpreter
