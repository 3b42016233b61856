// Runs a kernel as the PTX ISA defines it, and stops at anything that the ISA leaves undefined.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "languages/ptx/interpreter/idioms.h"
#include "languages/ptx/syntax.h"
#include "support/launch.h"
#include "support/overlay.h"

namespace gpu_reduce::ptx {

constexpr unsigned kWarpSize = 32;

/// One bit for each lane of a warp.
using LaneMask = uint32_t;

/// Some lanes of one warp.
struct Lanes {
  uint64_t block = 0;        ///< The linear index of the block in the grid.
  uint32_t firstThread = 0;  ///< The linear index of lane 0 in the block.
  LaneMask mask = 0;
};

/// A load, a store or an atomic operation of one thread on a buffer argument.
struct BufferAccess {
  uint64_t block = 0;
  uint32_t thread = 0;
  uint32_t argument = 0;
  uint64_t offset = 0;
  uint32_t size = 0;
  bool writes = false;
};

/// Watches a run from beside it.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The lanes came to an instruction. Its guard holds for those in `enabled`.
  virtual void reached(const Instruction& instruction, Lanes lanes, LaneMask enabled) = 0;

  /// The instruction gave the lanes defined values for Function::registers[reg], zero-extended
  /// from the register's width. A predicate is 0 or 1.
  virtual void wrote(const Instruction& instruction, Lanes lanes, uint32_t reg,
                     std::span<const uint64_t, kWarpSize> values) = 0;

  virtual void accessed(const Instruction& instruction, const BufferAccess& access) = 0;
  /// The same for the shared memory of the thread's own block. There is no `argument`.
  virtual void accessedShared(const Instruction&, const BufferAccess&) {}
};

/// The bits of each element of a buffer that hold no value of its type.
struct Padding {
  std::string always;   ///< As long as an element. Empty if there is no padding.
  std::string atTimes;  ///< Likewise: what only some members of a union have.
};

/// A compiler may write what a person should not.
enum class Author : uint8_t {
  Person,
  Compiler,  ///< Its threads may go round a barrier, and it may store unset registers as padding.
  Side,      ///< Also, what it leaves uninitialised is garbage, for a comparison to judge.
};

struct Options {
  /// Counted like Execution::steps.
  uint64_t stepLimit = uint64_t{1} << 32;
  /// Runs just the block of this linear index and its cluster, as part of the whole grid.
  std::optional<uint64_t> onlyBlock;
  /// Selects among the behaviours that the ISA allows. 0 is the one closest to the hardware's.
  uint32_t variant = 0;
  /// How a Diagnosis calls the PTX file.
  std::string fileName = "<ptx>";
  Observer* observer = nullptr;
  std::stop_token stop;
  Author author = Author::Person;
  std::vector<Padding> padding;  ///< For as many of the arguments as it has.
};

/// Why a run ended early.
struct Diagnosis {
  /// A short, stable name: "out-of-bounds", "race". For Status::Unsupported, the mnemonic.
  std::string rule;
  /// For the user, complete: the rule, the lines, the threads and the address.
  std::string message;
  uint32_t line = 0;
  SourceLocation source;
};

/// Some bytes of a buffer argument.
struct BufferRange {
  uint32_t argument = 0;
  uint64_t offset = 0, size = 0;

  bool operator==(const BufferRange&) const = default;
};

struct Execution {
  enum class Status : uint8_t {
    Finished,
    Trapped,      ///< By `trap` or a failed assertion, which is defined behaviour.
    Undefined,    ///< Proved so, an endless loop included.
    Unsupported,  ///< A thread came to something that the interpreter does not know.
    OutOfSteps,
    Cancelled,
  };

  Status status = Status::Finished;
  Diagnosis diagnosis;
  std::vector<Overlay> buffers;     ///< One for each argument; empty for a scalar.
  std::vector<std::string> prints;  ///< What each call of printf wrote.
  /// Warp instructions executed, each counted as 32 whatever its active lanes: a measure of time.
  uint64_t steps = 0;
  /// Instructions executed, counted once for each thread that came to them.
  uint64_t threadInstructions = 0;
  /// The first instruction at which another variant could have given another result, if any.
  const Instruction* firstOpen = nullptr;
  /// Bytes that a correct run may leave with any value: they come from a clock, an address or the
  /// order of atomics. Sorted and disjoint.
  std::vector<BufferRange> unspecified;
  bool printsUnspecified = false;
  /// With the instructions at which they were met.
  std::set<std::pair<Idiom, const Instruction*>> idioms;
};

/// The same arguments give the same result, unless the kernel reads a clock. Thread-safe.
Execution interpret(const Module& module, const Launch& launch, const Options& options = {});

}  // namespace gpu_reduce::ptx
