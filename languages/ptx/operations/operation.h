// The instructions that compute registers from registers, as functions on the lanes of a warp.
// They know nothing of memory, control flow or threads.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "languages/ptx/syntax.h"

namespace gpu_reduce::ptx {

/// One value for each lane, zero-extended from its register's width. A predicate is 0 or 1.
using LaneValues = std::array<uint64_t, 32>;

/// An operand as an operation takes it. Vectors and pairs are spread over several slots.
struct Slot {
  /// A scalar operand or a sink; null for the carry flag. The caller applies `!` to a predicate,
  /// and converts a constant to `type`.
  const Operand* operand = nullptr;
  /// The register may be wider: an operation ignores an input's upper bits, and extends an output
  /// to the register's width.
  Type type;
};

/// The values that one execution of an operation works on. No output aliases an input, and all 32
/// lanes of each output may be overwritten, so an operation need not look at `mask`.
struct Values {
  std::span<const LaneValues* const> inputs;
  std::span<LaneValues* const> outputs;
  uint32_t mask = 0;  ///< The lanes that count. The others hold arbitrary inputs.

  /// Which of the results that the ISA allows to give; 0 is closest to the hardware. 1 and 2 are
  /// the lowest and the highest, and the others are pseudo-random.
  uint32_t variant = 0;
  /// Set by the operation if another variant or another correct compiler could give another result.
  bool open = false;
  /// Set by the operation: the lanes whose results may be anything, as after a division by zero.
  uint32_t unspecified = 0;
};

struct Operation {
  std::vector<Slot> inputs, outputs;
  std::function<void(Values&)> compute;

  /// Works out which bits of the outputs are uninitialised: `masks` holds such bits for the inputs
  /// and receives them for the outputs; `values` has the inputs themselves. If empty, one
  /// uninitialised bit of an input spoils all outputs of its lane.
  std::function<void(const Values& values, Values& masks)> propagate;

  /// Lanes read each other's inputs, and the whole warp must take part (`mma.sync.aligned`).
  bool collective = false;
};

/// Nothing if the instruction is no operation, or has a modifier or an operand that is not known.
/// The result points into `instruction`.
std::optional<Operation> decodeOperation(const Instruction& instruction, const Function& function);

/// A constant operand as a value of `type`.
uint64_t constantAs(const Operand& constant, Type type);

/// What `atom` or `red` leaves in memory, for one element of the instruction's type. `space` is
/// where its address leads.
using AtomicUpdate = std::function<uint64_t(uint64_t old, uint64_t b, uint64_t c)>;
std::optional<AtomicUpdate> decodeAtomicUpdate(const Instruction& instruction, Space space);

}  // namespace gpu_reduce::ptx
