// Cheaper ways to get a kernel from nvcc. They should give the same code, and a result is confirmed
// without them.
#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "reducer/case.h"

namespace gpu_reduce {

bool isNvcc(const Words& command);

/// What nvcc says that it would run. Throws an Error if it cannot be started.
std::string dryRun(Words command, const Environment& variables, const std::stop_token& stop);

/// For an nvcc that makes a cubin: nvcc -ptx, and the ptxas that it would have run. Sides that
/// differ only in -Xptxas then share the first. Any other command comes back alone.
std::vector<Words> splitAtPtx(const Words& command, const Environment& environment,
                              const std::stop_token& stop);

/// The side with each of its commands split so.
Side withAllStages(Side side, const std::stop_token& stop);

/// Leaves out the headers of the maths library, and of the runtime unless the source seems to use
/// it. nvcc spends most of its time on them. A source that needs them then fails to compile.
Words withLeanHeaders(Words command, std::string_view source);

}  // namespace gpu_reduce
