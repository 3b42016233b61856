// The groups in which threads commit asynchronous operations and wait for them. An operation takes
// effect at once, as an access by an Agent, and a wait is what orders it before anything else.
#pragma once

#include "languages/ptx/interpreter/decoder.h"

namespace gpu_reduce::ptx::interpreter {

Agent agentOf(const Warp& warp, Agent::Kind kind);

/// What a `commit_group` or a `wait_group` does. Empty for any other instruction.
Behaviour decodeGrouping(Decoder& decoder, Agent::Kind kind);

/// Waits for all that the lanes have issued, committed or not.
void awaitAll(const Context& context, Agent::Kind kind);

}  // namespace gpu_reduce::ptx::interpreter
