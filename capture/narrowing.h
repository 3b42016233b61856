// From a CUDA program to the first launch whose results differ, as a kernel case of its source.
#pragma once

#include "capture/recorder.h"
#include "oracles/judge/judge.h"

namespace gpu_reduce::capture {

/// The name by which the step is removed like a pass.
constexpr std::string_view kNarrow = "first-launch";

struct Narrowed {
  Case subject;
  std::shared_ptr<Judge> judge;  ///< It has found a mismatch, or else that the kernel is undefined.
  std::string ownFault;          ///< One that the program has there, and that the case is free of.
};

/// Whether the case is a program that launches kernels, and both of its sides run.
bool mayNarrow(const Case& program);

/// Whether its launches can be captured on this machine.
bool mayCapture(const Case& program, const JudgeOptions& judging, const std::stop_token& stop);

/// Runs the bad side's program, and replays each launch with the machine code of both sides.
/// Nothing if the programs agree, or no one launch shows a difference.
std::optional<Narrowed> narrowByCapture(const Case& program, const JudgeOptions& judging,
                                        const std::stop_token& stop);

/// Likewise, through the stand-in for the CUDA runtime. The judge has found the program's mismatch.
std::optional<Narrowed> narrowWithStandIn(const Case& program, const Judge& judge,
                                          const JudgeOptions& judging, const std::stop_token& stop);

/// Gives a case of one unit the recorded launch, and judges it. Throws an Error that says why that
/// cannot be done.
Narrowed withLaunch(Case unit, const Recording& recording, const JudgeOptions& judging,
                    const std::stop_token& stop);

}  // namespace gpu_reduce::capture
