// Makes a trace without the interpreter: an instrumented kernel records, for each thread of one
// block, its last visit to each instruction.
#pragma once

#include <vector>

#include "oracles/comparison.h"
#include "oracles/validity/ptx/subject.h"
#include "reducer/edit.h"
#include "reducer/trace.h"

namespace gpu_reduce {

class Probes {
 public:
  /// For a PTX case.
  Probes(const Case& current, const Subject& subject, uint64_t block);

  /// The case with one more buffer, for the record. Nothing if that would be too large.
  std::optional<Case> instrumented() const;

  /// The trace in a run of that case, focused on a thread that wrote an element that differs.
  Trace read(const Outcome& run, const Difference& difference) const;

 private:
  /// Each row of the record has eight bytes for each thread.
  struct Probe {
    const ptx::Instruction* instruction;
    size_t visitRow;                   ///< Twice the time, plus 1 if the guard held.
    std::optional<size_t> addressRow;  ///< Of a store that may be to a buffer.
    std::vector<std::pair<std::string_view, size_t>> resultRows;
  };

  struct Writer {
    const Probe* probe = nullptr;
    uint32_t thread = 0;
  };

  void addProbe(const ptx::Instruction& instruction);
  std::string record(std::string_view type, std::string_view value);
  Writer findWriter(const Outcome& run, const Difference& difference, std::string_view cells) const;
  uint64_t cell(std::string_view cells, size_t row, uint32_t thread) const;

  const Case& current_;
  const Subject& subject_;
  const ptx::Function& kernel_;
  uint64_t block_, threads_;
  std::vector<Probe> probes_;
  size_t rows_ = 0;
  Edit edit_;
};

}  // namespace gpu_reduce
