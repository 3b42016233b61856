// The checked run of a program: whether it is defined, and what it should print.
#pragma once

#include <optional>
#include <stop_token>

#include "oracles/output.h"
#include "oracles/validity/host/checked_host.h"
#include "oracles/validity/host/findings.h"
#include "oracles/validity/host/stand_in.h"

namespace gpu_reduce {

struct CheckedRun {
  /// How far the checks came. A candidate must come as far as the original.
  enum class Reach : uint8_t { Nowhere, Compiled, Ran };

  Reach reach = Reach::Nowhere;
  std::string obstacle;  ///< Why they came no further.
  std::optional<Finding> finding;
  Outcome outcome;
  std::vector<Note> notes;
  uint64_t steps = 0;  ///< Of the interpreter.

  /// Whether the outcome is what the program should do.
  bool known() const { return reach == Reach::Ran && !finding; }
};

/// The host's part runs under its sanitizers, and CUDA kernels on the interpreter. Thread-safe
/// after calibrate.
class ProgramReference {
 public:
  explicit ProgramReference(CheckedBuilder& builder) : builder_(builder) {}

  /// Checks the original, and fixes from it what a candidate must pass. What changes from one of
  /// its runs to the next, the comparison learns as noise.
  CheckedRun calibrate(const Case& original, OutputComparison& comparison,
                       const std::stop_token& stop);

  /// For an original whose own run ends at a finding, so that it says little of how long it takes.
  void allowTime(Seconds more) { timeLimit_ += more; }

  CheckedRun run(const Case& candidate, Conditions conditions, const std::stop_token& stop);

  /// Runs it again with other contents in uninitialised memory, and adds a finding if that shows.
  void varyFill(const Case& candidate, CheckedRun& first, const OutputComparison& comparison,
                const std::stop_token& stop);

  /// Follows unset data bit by bit, if Valgrind is at hand, and looks for aliased dummies. That is
  /// far slower than the fills. Not for CUDA.
  CheckedRun track(const Case& program, const std::stop_token& stop);
  /// What an unoptimised build by another compiler does. Nothing if there is none.
  std::optional<Outcome> secondOpinion(const Case& program, const std::stop_token& stop);

  /// Runs the host's part of a CUDA program whose checked run is known, with the launcher's
  /// kernels.
  StandInRun runWith(const Case& candidate, const Launcher& launcher, const std::stop_token& stop);

  uint64_t stepLimit() const { return stepLimit_; }
  bool sanitizes() const { return host_.sanitizes(); }
  /// About the original.
  const std::vector<cxx::Doubt>& doubts() const { return doubts_; }

 private:
  CheckedRun runOriginal(const Case& original, OutputComparison& comparison,
                         const std::stop_token& stop);
  void learnNoise(const Case& original, const CheckedRun& first, OutputComparison& comparison,
                  const std::stop_token& stop);
  /// Throws an Error if a kernel does not compile, or raises a doubt that the original does not.
  void examineKernels(const Case& candidate, const std::stop_token& stop);
  void interpretKernels(const Case& candidate, const Execution& execution, CheckedRun& result,
                        const std::stop_token& stop);

  CheckedHost host_;
  CheckedBuilder& builder_;
  bool isCuda_ = false, isCalibrated_ = false, hasErrors_ = false;
  bool warpsClock_ = false;  ///< Whether the original does the same with that, but for its timers.
  std::vector<cxx::Doubt> doubts_;
  Seconds timeLimit_{120};
  uint64_t stepLimit_ = uint64_t{1} << 29;
};

}  // namespace gpu_reduce
