// Tells a compiler's crash from its refusal of the input, and one crash from another.
#pragma once

#include <optional>
#include <string>

#include "support/process.h"

namespace gpu_reduce {

/// The signal and the message of a crash, without the numbers and paths that change from one
/// candidate to the next. Nothing if the compiler did not crash.
std::optional<std::string> crashSignature(const Finished& compiler);

/// Matches a line by which a compiler says that it has crashed.
std::string patternOfCrashes();

/// The signature of a compiler that runs out of time.
constexpr std::string_view kCompilerHangs = "it does not finish";

/// One for --message, from what a compiler has said as it refused a source.
std::string patternOfComplaint(const std::string& complaint);

}  // namespace gpu_reduce
