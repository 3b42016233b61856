// Stores an earlier value in place of the outputs, so that all after it dies.
#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <set>

#include "languages/ptx/slice.h"
#include "languages/ptx/snippets.h"
#include "passes/ptx/cut.h"
#include "passes/ptx/history.h"
#include "passes/ptx/passes.h"
#include "passes/ptx/values.h"

namespace gpu_reduce::ptx {
namespace {

/// Each edit names every store and barrier that it removes, so there are few in a large function.
constexpr size_t kMostEdits = 128, kMostLargeEdits = 16;
/// A value in a loop is stored on every trip, if that takes no more bytes than this.
constexpr uint64_t kBytesForTrips = 1 << 20;
/// In a smaller function, the tests that find the first wrong value by bisection cost little.
constexpr size_t kLargeFunction = 1 << 14;
constexpr uint64_t kBytesForSamples = 1 << 26;

using Value = std::pair<uint32_t, uint32_t>;  ///< An instruction, and a register that it writes.

/// The stores to buffers that nothing reads.
std::set<uint32_t> outputsOf(const Program& program) {
  std::set<size_t> read;
  for (const Line line : program.lines())
    if (const Trace::Site* site = program.site(*line);
        site && site->buffer && line.effects().role != Role::Store)
      read.insert(*site->buffer);
  std::set<uint32_t> outputs;
  for (const Line line : linesOf(program.kernel())) {
    const Trace::Site* site = program.site(*line);
    const bool isOutput =
        site && site->buffer ? !read.contains(*site->buffer) : line->space() == Space::Global;
    if (line.effects().role == Role::Store && isOutput)
      outputs.insert(line.index);
  }
  return outputs;
}

/// The outputs, and the other effects that cannot come before the observed instruction.
Edit removeEffectsAround(const Program& program, uint32_t observed,
                         const std::set<uint32_t>& outputs) {
  const Flow& flow = program.kernel().flow();
  const std::vector<bool> earlier = flow.leadingTo(flow.blockOf(observed));
  Edit edit;
  for (const Line line : linesOf(program.kernel())) {
    const Role role = line.effects().role;
    if (!line.effects().hasSideEffects() || role == Role::Branch || role == Role::Exit)
      continue;
    const uint32_t block = flow.blockOf(line.index);
    const bool precedes =
        earlier[block] || (block == flow.blockOf(observed) && line.index <= observed);
    if (!precedes || outputs.contains(line.index))
      edit.patches.push_back(program.remove(line->text));
  }
  return edit;
}

/// Stores each of the values, which are of one type and in the order of the text, in a row of its
/// own. With more than 1 trip, each visit has rows of its own; else the last counts.
Edit observe(const Program& program, std::span<const Value> values, uint64_t trips,
             const std::set<uint32_t>& outputs) {
  const Line last{program.kernel(), values.back().first};
  const unsigned bytes = bytesOf(last.reg(values.back().second));
  const Launch& launch = program.launch();
  const uint64_t row = launch.threads() * bytes;

  Edit edit = removeEffectsAround(program, last.index, outputs);
  const std::string pointer = "%" + program.fresh("out");
  const Argument buffer = Argument::buffer(Blob::zeros(trips * values.size() * row),
                                           elementOf(last, values.back().second));
  const std::string setUp =
      pointAtOwnElement(program, edit, pointer, buffer, bytes, launch.grid, launch.block);
  const size_t start = startOfCode(program.module(), program.kernel().function());
  edit.patches.push_back({start, start, setUp + "\n\t"});

  for (const auto& [position, value] : llvm::enumerate(values)) {
    const Line line{program.kernel(), value.first};
    std::string code =
        store(program, line.reg(value.second),
              position == 0 ? pointer : fmt::format("{}+{}", pointer, position * row),
              line->guard ? fmt::format("@{} ", line->guard->text) : "");
    if (trips > 1)
      code += fmt::format("\n\tadd.u64 {0}, {0}, {1};", pointer, row);
    edit.patches.push_back(program.insertAfter(line->text, code));
  }
  return edit;
}

uint64_t tripsToStore(const Program& program, Value value) {
  const Line line{program.kernel(), value.first};
  const Trace::Site* site = program.site(*line);
  const uint64_t row = program.launch().threads() * bytesOf(line.reg(value.second));
  const bool fits =
      site && program.launch().grid.volume() == 1 && site->mostVisits * row <= kBytesForTrips;
  return fits ? std::max<uint64_t>(site->mostVisits, 1) : 1;
}

std::vector<Value> valuesOf(const Program& program, const std::vector<uint32_t>& instructions) {
  std::vector<Value> values;
  for (const uint32_t index : instructions) {
    const Line line{program.kernel(), index};
    const bool isInput = isGiven(line) || (line.effects().reads.empty() && line->opcode == "mov");
    if (isInput || line.effects().role == Role::Unknown || program.yieldsAddress(line) ||
        (!program.site(*line) && !program.trace().sites.empty()))
      continue;
    for (const uint32_t reg : line.results())
      values.emplace_back(index, reg);
  }
  return values;
}

std::vector<Edit> observeEach(const Program& program, const std::vector<uint32_t>& instructions) {
  const std::set<uint32_t> outputs = outputsOf(program);
  const size_t size = program.kernel().function().instructions.size();
  std::vector<Edit> edits;
  for (const Value& value : spread(valuesOf(program, instructions),
                                   size < kLargeFunction ? kMostEdits : kMostLargeEdits)) {
    const uint64_t trips = tripsToStore(program, value);
    // If the bad side makes too many trips, storing each overruns the buffer: another symptom.
    if (trips > 1 && size <= kSmallFunction)
      edits.push_back(observe(program, {&value, 1}, 1, outputs));
    edits.push_back(observe(program, {&value, 1}, trips, outputs));
  }
  return edits;
}

}  // namespace

std::vector<Edit> observeContributors(const Program& program) {
  return observeEach(program, History(program).contributors());
}

/// The next trace then ends with the first sample that is wrong, a few steps behind the fault.
std::vector<Edit> observeSamples(const Program& program) {
  if (program.kernel().function().instructions.size() < kLargeFunction)
    return {};
  std::map<Element, std::vector<Value>> byType;
  for (const Value& value : valuesOf(program, History(program).contributors()))
    byType[elementOf({program.kernel(), value.first}, value.second)].push_back(value);
  if (byType.empty())
    return {};
  const auto& [type, values] =
      *std::ranges::max_element(byType, {}, [](const auto& entry) { return entry.second.size(); });
  // With so few, the steps to the last sample outnumber the stores, and it can make room for them.
  const auto few = static_cast<uint64_t>(std::sqrt(values.size()) / 2);
  const std::vector<Value> samples = spread(
      values, std::min(few, kBytesForSamples / (program.launch().threads() * bytesOf(type))));
  if (samples.size() < 2)
    return {};
  return {observe(program, std::span(samples).first(samples.size() - 1), 1, outputsOf(program))};
}

std::vector<Edit> observeOthers(const Program& program) {
  const History history(program);
  Slice slice(program.kernel());
  if (history.culprit())
    slice.add(history.culprit()->instruction);
  else
    llvm::for_each(outputsOf(program), [&](uint32_t output) { slice.add(output); });

  const std::vector<uint32_t> contributors = history.contributors();
  std::vector<uint32_t> others;
  for (const Line line : linesOf(program.kernel()))
    if (slice.contains(line.index) && !llvm::binary_search(contributors, line.index))
      others.push_back(line.index);
  return observeEach(program, others);
}

}  // namespace gpu_reduce::ptx
