// The interpreter's run of a case's source: whether it is defined, and what it should compute.
#pragma once

#include <mutex>
#include <optional>
#include <stop_token>

#include "languages/ptx/interpreter/allowed.h"
#include "oracles/comparison.h"
#include "oracles/outcome.h"
#include "oracles/validity/ptx/subject.h"

namespace gpu_reduce {

/// Whether a launch is worth narrowing to one block before anything else.
bool isLarge(const Launch& launch);

/// A few seconds of the interpreter.
constexpr uint64_t kReferenceSteps = uint64_t{1} << 29;

/// Thread-safe.
class Reference {
 public:
  /// Of a large launch that would take more steps than the limit, only the first and the last block
  /// run, which may still prove it undefined.
  Reference(Subject subject, uint64_t stepLimit, const std::stop_token& stop);

  const Subject& subject() const { return subject_; }
  const ptx::Options& options() const { return options_; }
  const ptx::Execution& execution() const { return execution_; }

  bool undefined() const { return execution_.status == ptx::Execution::Status::Undefined; }
  bool outOfSteps() const { return execution_.status == ptx::Execution::Status::OutOfSteps; }
  /// Whether the run came to a defined end. Only then is there an outcome.
  bool known() const { return outcome_.has_value(); }
  const Outcome& outcome() const { return *outcome_; }

  /// Whether a correct compiler may give this value for the element.
  bool allows(const DifferingElement& element, uint64_t value, const Tolerance& tolerance) const;
  Prints prints() const;
  /// What the ISA leaves open in this run, for a message.
  std::string openCause() const {
    return allowed().cause().empty() ? "the padding of a struct" : allowed().cause();
  }

 private:
  bool sampleBlocks();
  const ptx::AllowedResults& allowed() const;

  Subject subject_;
  ptx::Options options_;
  ptx::Execution execution_;
  std::optional<Outcome> outcome_;
  mutable std::mutex mutex_;
  mutable std::optional<ptx::AllowedResults> allowed_;  ///< Costs more runs, so made on first use.
};

}  // namespace gpu_reduce
