// What came of building and running one side.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reducer/case.h"
#include "support/overlay.h"
#include "support/process.h"

namespace gpu_reduce {

/// The files that a build or a run has used: those of the tree by their paths from the working
/// folder, and tools by their real paths.
struct Reads {
  std::set<std::string> opened;
  std::set<std::string> lookedAt;   ///< To see whether they are there.
  std::set<std::string> writtenTo;  ///< Folders.

  static auto fields(auto& self) { return std::tie(self.opened, self.lookedAt, self.writtenTo); }
  Reads& operator+=(const Reads& more);
};

struct Outcome {
  enum class Ending : uint8_t {
    Finished,
    Faulted,
    Hung,
    Crashed,   ///< Its compiler did, or never finished.
    Rejected,  ///< It could not be built or started, for a reason that its compiler or driver gave.
  };

  Ending ending = Ending::Finished;
  /// For an ending other than Finished. The same from one candidate to the next.
  std::string cause;
  /// For the user: with lines, addresses and the compiler's words.
  std::string details;

  /// One for each argument. Empty for a scalar, and for a buffer that the side says nothing of.
  std::vector<Overlay> buffers;
  std::string output, errors;
  Files files;              ///< That a program has written, by their paths from the working folder.
  bool statesFiles = true;  ///< False for expected values that say nothing of files.
  std::string remarks;      ///< Of the tools that a checked run of a program goes under.
  int status = 0;           ///< With which a program exits.
  std::vector<uint64_t> addresses;  ///< Of the buffers, after a run on the GPU.

  std::optional<Device> device;  ///< Where it ran, if it did.
  Seconds time{};
  std::optional<bool>
      emits;    ///< Whether its PTX or its messages have the pattern, if that is all that is asked.
  Reads reads;  ///< Of a program.
  bool repeatable = false;  ///< Whether running the same image again must give the same.

  /// Those that a program has.
  static auto fields(auto& self) {
    return std::tie(self.ending, self.cause, self.details, self.output, self.errors, self.files,
                    self.remarks, self.status, self.device, self.time, self.reads);
  }
  bool finished() const { return ending == Ending::Finished; }
};

/// What it has printed, and then those of the named files that are text, each line after its name.
std::string transcriptOf(const Outcome& outcome, const Words& files);

/// How a side ended, for the user: "faults: a trap".
std::string describeEnding(const Outcome& outcome);

/// The cause of a kernel's fault by `trap` or a failed assertion, on any device.
constexpr std::string_view kTrap = "a trap";
/// The cause of a fault that the guards around the buffers show.
constexpr std::string_view kOverrun = "an overrun of a buffer";

}  // namespace gpu_reduce
