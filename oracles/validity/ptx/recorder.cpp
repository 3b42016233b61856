#include "oracles/validity/ptx/recorder.h"

#include <llvm/ADT/DenseMap.h>

#include <bit>
#include <deque>

#include "support/cancellation.h"

namespace gpu_reduce {
namespace {

using ptx::Instruction;
using ptx::LaneMask;
using ptx::Lanes;

constexpr size_t kVisitsKept = 64;
/// Values of all threads are kept if there are at most this many.
constexpr uint64_t kValuesKept = 4 << 20;

struct Write {
  uint64_t ordinal = UINT64_MAX;  ///< Among all accesses to buffers and to shared memory.
  uint64_t block = 0;
  uint32_t thread = 0;
  const Instruction* instruction = nullptr;
};

bool isBulkStore(const Instruction& instruction) { return instruction.has("bulk_group"); }

/// Finds the last write to each element that differs. A bulk copy computes nothing, so for that it
/// is the store that has filled the tile.
class Watcher : public ptx::Observer {
 public:
  Watcher(const Difference& difference, const ptx::Module& module) {
    for (const ptx::Function& function : module.functions)
      followsTiles_ |= std::ranges::any_of(function.instructions, isBulkStore);
    for (const DifferingElement& element : difference.elements) {
      // A narrow store may have written just part of the element.
      const uint64_t byte =
          element.offset + std::countr_zero(element.expected ^ element.actual) / 8;
      writes_[{element.argument, byte}];
    }
  }

  void reached(const Instruction&, Lanes, LaneMask) override {}
  void wrote(const Instruction&, Lanes, uint32_t, std::span<const uint64_t, 32>) override {}
  void accessed(const Instruction& instruction, const ptx::BufferAccess& access) override {
    ++accesses_;
    if (!access.writes)
      return;
    const auto end = writes_.lower_bound({access.argument, access.offset + access.size});
    for (auto byte = writes_.lower_bound({access.argument, access.offset}); byte != end; ++byte) {
      const Write filler =
          isBulkStore(instruction)
              ? tiles_.lookup({access.block, (lastRead_ + byte->first.second - access.offset) / 4})
              : Write();
      byte->second =
          filler.instruction ? filler : Write{accesses_, access.block, access.thread, &instruction};
    }
  }

  void accessedShared(const Instruction& instruction, const ptx::BufferAccess& access) override {
    ++accesses_;
    lastRead_ = access.offset;
    if (followsTiles_ && access.writes)
      for (uint64_t word = access.offset / 4; 4 * word < access.offset + access.size; ++word)
        tiles_[{access.block, word}] =
            instruction.opcode == "cp"
                ? Write()
                : Write{accesses_, access.block, access.thread, &instruction};
  }

  Write earliest() const {
    Write first;
    for (const auto& [byte, write] : writes_)
      if (write.ordinal < first.ordinal)
        first = write;
    return first;
  }

 private:
  std::map<std::pair<size_t, uint64_t>, Write> writes_;
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, Write> tiles_;  ///< By block and shared word.
  uint64_t accesses_ = 0, lastRead_ = 0;
  bool followsTiles_ = false;
};

class Recorder : public ptx::Observer {
 public:
  Recorder(const Subject& subject, Write focus)
      : module_(*subject.module), focus_(focus), threads_(subject.launch.block.volume()) {
    uint64_t instructions = 0;
    for (const ptx::Function& function : module_.functions)
      instructions += function.instructions.size();
    keepsAllThreads_ = instructions * threads_ <= kValuesKept;
    trace_.block = focus.block;
    trace_.thread = focus.thread;
  }

  void reached(const Instruction& instruction, Lanes lanes, LaneMask enabled) override {
    Entry& entry = entryOf(instruction);
    Trace::Site& site = *entry.site;
    site.everEnabled |= enabled != 0;
    site.everDisabled |= (lanes.mask & ~enabled) != 0;
    if (lanes.block != focus_.block)
      return;
    // A warp's count is an upper bound for each of its threads.
    site.mostVisits = std::max(site.mostVisits, ++entry.visitsByWarp[lanes.firstThread / 32]);
    if (!followsFocus(lanes))
      return;
    if (site.visits.size() == 2 * kVisitsKept)
      site.visits.erase(site.visits.begin(), site.visits.begin() + kVisitsKept);
    site.visits.push_back({++time_, (enabled >> focus_.thread % 32 & 1) != 0});
  }

  void wrote(const Instruction& instruction, Lanes lanes, uint32_t reg,
             std::span<const uint64_t, 32> values) override {
    if (lanes.block != focus_.block)
      return;
    const Entry& entry = entryOf(instruction);
    if (reg >= entry.function->registers.size())
      return;
    const std::string name(entry.function->registers[reg].name);
    if (followsFocus(lanes) && !entry.site->visits.empty())
      entry.site->visits.back().values[name] = values[focus_.thread % 32];
    if (!keepsAllThreads_)
      return;
    std::vector<uint64_t>& byThread = entry.site->valuesByThread[name];
    byThread.resize(threads_);
    for (LaneMask left = lanes.mask; left != 0; left &= left - 1)
      byThread[lanes.firstThread + std::countr_zero(left)] = values[std::countr_zero(left)];
  }

  void accessed(const Instruction& instruction, const ptx::BufferAccess& access) override {
    Trace::Site& site = *entryOf(instruction).site;
    site.buffer = access.argument;
    Trace::Extent& extent = trace_.touched[access.argument];
    extent = {std::min(extent.begin, access.offset),
              std::max(extent.end, access.offset + access.size)};
    site.wroteWrongOutput |= ++accesses_ == focus_.ordinal;
  }

  void accessedShared(const Instruction& instruction, const ptx::BufferAccess&) override {
    if (++accesses_ == focus_.ordinal)
      entryOf(instruction).site->wroteWrongOutput = true;
  }

  Trace finish() { return std::move(trace_); }

 private:
  struct Entry {
    Trace::Site* site = nullptr;
    const ptx::Function* function = nullptr;
    std::vector<uint64_t> visitsByWarp;
  };

  Entry& entryOf(const Instruction& instruction) {
    Entry& entry = entries_[&instruction];
    if (entry.site)
      return entry;
    const auto owns = [&](const ptx::Function& function) {
      const std::string_view body = function.bodyText;
      return instruction.text.data() >= body.data() &&
             instruction.text.data() < body.data() + body.size();
    };
    if (!function_ || !owns(*function_))
      function_ = &*std::ranges::find_if(module_.functions, owns);
    entry = {&trace_.sites[module_.offsetOf(instruction.text)], function_,
             std::vector<uint64_t>((threads_ + 31) / 32)};
    return entry;
  }

  bool followsFocus(Lanes lanes) const {
    return accesses_ < focus_.ordinal && lanes.firstThread / 32 == focus_.thread / 32 &&
           (lanes.mask >> focus_.thread % 32 & 1) != 0;
  }

  const ptx::Module& module_;
  const ptx::Function* function_ = nullptr;  ///< Of the latest new entry.
  Write focus_;
  uint64_t threads_;
  bool keepsAllThreads_ = false;
  llvm::DenseMap<const Instruction*, Entry> entries_;
  Trace trace_;
  uint64_t time_ = 0, accesses_ = 0;
};

}  // namespace

uint64_t likelyWriter(const Difference& difference, const Launch& launch) {
  const uint64_t threads = launch.grid.volume() * launch.block.volume();
  if (difference.elements.empty())
    return threads - 1;
  const DifferingElement& first = difference.elements[0];
  const uint64_t share = launch.arguments[first.argument].bytes.size() / threads;
  return first.offset / std::max<uint64_t>(share, bytesOf(first.type)) % threads;
}

Trace recordTrace(const Reference& reference, const Difference& difference,
                  std::optional<uint64_t> block) {
  const Subject& subject = reference.subject();
  const auto watch = [&](ptx::Observer& observer) {
    ptx::Options options = reference.options();
    options.onlyBlock = block;
    options.observer = &observer;
    ptx::interpret(*subject.module, subject.launch, options);
    throwIfStopped(options.stop);
  };

  Watcher watcher(difference, *subject.module);
  if (!difference.elements.empty())
    watch(watcher);
  Write focus = watcher.earliest();
  if (!focus.instruction) {
    const uint64_t thread = likelyWriter(difference, subject.launch);
    focus.block = block.value_or(thread / subject.launch.block.volume());
    focus.thread = thread % subject.launch.block.volume();
  }
  if (!block && isLarge(subject.launch))
    return recordTrace(reference, difference, focus.block);

  Recorder recorder(subject, focus);
  watch(recorder);
  Trace trace = recorder.finish();
  trace.oneBlock = block.has_value();
  return subject.build ? subject.build->translate(trace) : trace;
}

}  // namespace gpu_reduce
