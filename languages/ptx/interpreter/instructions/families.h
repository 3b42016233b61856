// The families of instructions, one to a file. Each function decodes an opcode's operands into the
// step, and returns what the step does.
#pragma once

#include "languages/ptx/interpreter/decoder.h"

namespace gpu_reduce::ptx::interpreter {

// compute.cpp
Behaviour decodeCompute(Decoder& decoder);

// wide_move.cpp
Behaviour decodeMove(Decoder& decoder);

// checks.cpp
Behaviour decodeCheck(Decoder& decoder);
Behaviour decodeTolerate(Decoder& decoder);
Behaviour decodePoison(Decoder& decoder);
Behaviour decodeSpread(Decoder& decoder);
Behaviour decodeFreeze(Decoder& decoder);

// control.cpp
Behaviour decodeBranch(Decoder& decoder);
Behaviour decodeBranchTable(Decoder& decoder);
Behaviour decodeExit(Decoder& decoder);
Behaviour decodeTrap(Decoder& decoder);
Behaviour decodeSleep(Decoder& decoder);
void exitThreads(const Context& context);
/// Holds the running lanes to what `.uni` and `ldu` promise: that they agree on the guard, and on
/// input 0 if there is any.
void requireUniform(const Context& context);
/// `behaviour`, after that check if the instruction has `.uni`.
Behaviour withUniformity(Decoder& decoder, Behaviour behaviour);

// call.cpp
Behaviour decodeCall(Decoder& decoder);
Behaviour decodeReturn(Decoder& decoder);

// stack.cpp
Behaviour decodeAlloca(Decoder& decoder);
Behaviour decodeStackSave(Decoder& decoder);
Behaviour decodeStackRestore(Decoder& decoder);

// load_store.cpp
Behaviour decodeLoad(Decoder& decoder);
Behaviour decodeStore(Decoder& decoder);
Behaviour decodePrefetch(Decoder& decoder);
Behaviour decodeCreatePolicy(Decoder& decoder);

// address.cpp
Behaviour decodeConvertAddress(Decoder& decoder);
Behaviour decodeIsSpace(Decoder& decoder);

// atomic.cpp
Behaviour decodeAtomic(Decoder& decoder);
Behaviour decodeFence(Decoder& decoder);

// barrier.cpp
Behaviour decodeBarrier(Decoder& decoder);
/// Lets threads go on that waited for some which have now arrived or exited.
void settleBarriers(Machine& machine, Warp& warp);
[[noreturn]] void reportDeadlock(Machine& machine, Block& block);

// mbarrier.cpp
Behaviour decodeMemoryBarrier(Decoder& decoder);
Behaviour decodeAsyncArrive(Decoder& decoder);

// async_copy.cpp
Behaviour decodeAsyncCopy(Decoder& decoder);
/// Completes the lanes' copies but for those of the latest groups. Nothing stands for all copies.
void landCopies(const Context& context, std::optional<uint32_t> groupsLeft);

// warp.cpp
Behaviour decodeShuffle(Decoder& decoder);
Behaviour decodeVote(Decoder& decoder);
Behaviour decodeMatch(Decoder& decoder);
Behaviour decodeReduce(Decoder& decoder);
Behaviour decodeElect(Decoder& decoder);
Behaviour decodeActiveMask(Decoder& decoder);
Behaviour decodeWarpBarrier(Decoder& decoder);

// matrix.cpp
Behaviour decodeLoadMatrix(Decoder& decoder);
Behaviour decodeStoreMatrix(Decoder& decoder);

}  // namespace gpu_reduce::ptx::interpreter
