// How one thread came to store a value, instruction by instruction.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "oracles/validity/ptx/reference.h"

namespace gpu_reduce::report {

/// One instruction that the thread executed.
struct Step {
  const ptx::Instruction* instruction = nullptr;
  std::map<std::string, uint64_t, std::less<>> operands, results;  ///< By register.
  std::vector<size_t> producers;   ///< The steps that gave it its operands.
  std::vector<size_t> addressers;  ///< Those among them that gave it an address.

  /// "%r1 = 0x7eb, %r2 = 3"
  std::string describeOperands() const;
  std::string describeResults() const;
};

struct History {
  std::shared_ptr<const ptx::Module> module;
  uint64_t block = 0;
  uint32_t thread = 0;
  std::vector<Step> steps;
  bool endsInStore = false;  ///< Whether the last step wrote the element.

  /// The steps that the last one depends on through registers, in order, itself included.
  std::vector<const Step*> slice(bool withAddresses) const;
  /// The step that computed what the last one stored, or null.
  const Step* sourceOfValue() const;
};

/// Follows the thread that writes the first element of the difference when the PTX is interpreted.
/// Nothing if it cannot be.
std::optional<History> historyOf(const Case& subject, const Blob& ptx, const Difference& difference,
                                 const std::stop_token& stop);

/// The steps that lead to the wrong store and compute what the right history never does, in order.
std::vector<const Step*> strayingSteps(const History& wrong, const History& right);

}  // namespace gpu_reduce::report
