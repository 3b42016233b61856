// The part of run.sh that compares what two programs leave, step by step as the judge does.
#pragma once

#include "oracles/output.h"

namespace gpu_reduce::report {

/// A script for the folders of two runs, each with its run.stdout, run.stderr and run.status. It
/// exits with 0 if they agree, and else shows how they differ and exits with 1. Empty if `diff -r`
/// does the same.
std::string comparerFor(const OutputComparison& comparison);

}  // namespace gpu_reduce::report
