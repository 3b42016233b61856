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

// hints.cpp
Behaviour decodeHint(Decoder& decoder);
Behaviour decodeSetRegisters(Decoder& decoder);
Behaviour decodeCreatePolicy(Decoder& decoder);

// address.cpp
Behaviour decodeConvertAddress(Decoder& decoder);
Behaviour decodeIsSpace(Decoder& decoder);

// atomic.cpp
Behaviour decodeAtomic(Decoder& decoder);

// fence.cpp
Behaviour decodeFence(Decoder& decoder);

// barrier.cpp
Behaviour decodeBarrier(Decoder& decoder);
/// Lets threads go on that waited for some which have now arrived or exited.
void settleBarriers(Machine& machine, Warp& warp);
[[noreturn]] void reportDeadlock(Machine& machine, const Cluster& cluster);

// cluster.cpp
Behaviour decodeClusterBarrier(Decoder& decoder);
Behaviour decodeMapAddress(Decoder& decoder);
Behaviour decodeRankOfAddress(Decoder& decoder);
/// Counts the exiting lanes as having arrived at the cluster's barrier.
void leaveCluster(const Context& context);

// mbarrier.cpp
Behaviour decodeMemoryBarrier(Decoder& decoder);
Behaviour decodeAsyncArrive(Decoder& decoder);
/// Runs a lane's `operation` as the agent of the mbarrier at a generic address, and then counts the
/// bytes that it returns as complete there.
void runTracked(const Context& context, unsigned lane, uint64_t mbarrier,
                const std::function<uint64_t(Agent)>& operation);

// async_copy.cpp
Behaviour decodeAsyncCopy(Decoder& decoder);

// bulk_copy.cpp
Behaviour decodeBulkCopy(Decoder& decoder);

// async_store.cpp
Behaviour decodeAsyncStore(Decoder& decoder);

// tensor_map.cpp
Behaviour decodeTensorMap(Decoder& decoder);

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

// wmma.cpp
Behaviour decodeWarpMatrix(Decoder& decoder);

// wgmma.cpp
Behaviour decodeWarpgroupMatrix(Decoder& decoder);
/// Before each instruction while a wgmma is in flight. Stops if it uses a result that is not ready.
void checkAccumulators(const Context& context);

}  // namespace gpu_reduce::ptx::interpreter
